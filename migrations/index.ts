import { Core } from './1-core.js';
import { Webhooks } from './2-webhooks.js';
import { Accounting } from './3-accounting.js';
import { Reconciling } from './4-reconciliation.js';

export const migrations = [Core, Webhooks, Accounting, Reconciling];
