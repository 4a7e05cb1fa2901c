import { Core } from './1-core.js';
import { Accounting } from './3-accounting.js';
import { Reconciling } from './4-reconciliation.js';

export const migrations = [Core, Accounting, Reconciling];
