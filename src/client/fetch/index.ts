// This folder imports nothing from outside itself, so a page can load it as it is.
export { idempotentFetch } from './idempotent-fetch.js';
export type {
  FetchOptions,
  IdempotentFetch,
  IdempotentInit,
  KeyedResponse,
} from './idempotent-fetch.js';
export { localStorageKeys, memoryKeys, sessionStorageKeys, type KeyStore } from './key-stores.js';
export { OutcomeUnknownError } from './outcome-unknown.js';
export type { RetryPolicy } from './retry-policy.js';
