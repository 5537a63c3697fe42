// Two threads take two locks in opposite orders. The program quits once both are asleep.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

pthread_mutex_t shelf_lock = PTHREAD_MUTEX_INITIALIZER, till_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_barrier_t both_hold_one;

struct Clerk {
  pthread_mutex_t *first, *second;
  _Atomic pid_t waiting_thread;
};

void* work(void* argument) {
  struct Clerk* clerk = argument;
  pthread_mutex_lock(clerk->first);
  pthread_barrier_wait(&both_hold_one);
  clerk->waiting_thread = gettid();
  pthread_mutex_lock(clerk->second);
  return 0;
}

int is_asleep(pid_t thread) {
  char path[64], state = 0;
  snprintf(path, sizeof path, "/proc/self/task/%d/stat", thread);
  FILE* file = fopen(path, "r");
  if (!file) return 0;
  fscanf(file, "%*d %*s %c", &state);
  fclose(file);
  return state == 'S';
}

int main(void) {
  struct Clerk clerks[] = {{&till_lock, &shelf_lock}, {&shelf_lock, &till_lock}};
  pthread_t thread;
  pthread_barrier_init(&both_hold_one, 0, 2);
  for (int i = 0; i < 2; i++) pthread_create(&thread, 0, work, &clerks[i]);
  while (!is_asleep(clerks[0].waiting_thread) || !is_asleep(clerks[1].waiting_thread)) usleep(1000);
  raise(SIGQUIT);
}
