import { setFlagsFromString } from 'node:v8';

/** Fits V8's garbage collector to work that comes in batches. Neither setting limits the heap. */
export function tuneHeap(): void {
  // A batch's objects all outlive a collection together, which V8 takes for long life. It would then
  // put those of every later request straight into old space, which is dear to clean.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // By default garbage may grow to three times the live data before it is collected.
  setFlagsFromString('--heap-growing-percent=50');
}
