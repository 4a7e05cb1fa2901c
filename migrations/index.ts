import { Core } from './1-core.js';
import { Accounting } from './3-accounting.js';

export const migrations = [Core, Accounting];
