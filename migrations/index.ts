import { Core } from './1-core.js';

export const migrations = [Core];
