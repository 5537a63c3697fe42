/* Marks what the shared library exports. Everything else in it is hidden. C includes this header too. */
#pragma once

/* The build of a DLL gives its own definition. */
#ifndef INSPECT_API
#ifdef __GNUC__
#define INSPECT_API __attribute__((visibility("default")))
#else
#define INSPECT_API
#endif
#endif
