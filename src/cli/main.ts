#!/usr/bin/env node
import 'reflect-metadata';
import { fileURLToPath } from 'node:url';
import { Command, Option } from 'commander';
import { VERSION } from '../app/version.js';
import { ROLES } from '../platform/config.js';
import { StartupError } from '../platform/startup-error.js';
import type { Output } from './output.js';

const SETTINGS = `
Settings are environment variables. These are the main ones:
  DATABASE_URL        PostgreSQL 15 or later. dev starts its own without it
  PAYONCE_SECRET_KEY  32 bytes in base64, for serve and secrets rotate
  HOST, PORT          where to listen (127.0.0.1, 3000)
  PAYONCE_ADMIN_PORT  a port of their own for /admin, /console and /metrics

All of them are in ${fileURLToPath(new URL('../../../docs/settings.md', import.meta.url))}`;

const json = new Option('--json', 'print the result as one line of JSON');

// Each command is loaded when it is run, so that `--help` and small commands start quickly.
const program = new Command('payonce')
  .description('A payment API in which one payment intent moves money at most once.')
  .version(VERSION)
  .addHelpText('after', SETTINGS)
  .showHelpAfterError();

program
  .command('dev')
  .description('run everything on this machine, with a sandbox provider and a demo merchant')
  .addOption(json)
  .action(async (output: Output) => (await import('./dev/dev.js')).dev(output));

program
  .command('demo')
  .description('fill the dev server that is running in this folder with payments of every kind')
  .addOption(json)
  .action(async (output: Output) => (await import('./demo.js')).demo(output));

program
  .command('serve')
  .description('run in production, with a JSON log on standard output')
  .option('--roles <roles>', 'what this process does, separated by commas', ROLES.join())
  .action(async ({ roles }: { roles: string }) => (await import('./serve.js')).serve(roles));

program
  .command('migrate')
  .description('apply pending migrations; safe when several run at once')
  .addOption(json)
  .action(async (output: Output) => (await import('./maintenance.js')).runMigrations(output));

program
  .command('operators')
  .description('manage operators')
  .command('create <name>')
  .description('add an operator, and print their API key')
  .addOption(
    new Option('--role <role>', 'what they may do')
      .choices(['viewer', 'operator', 'admin'])
      .makeOptionMandatory(),
  )
  .addOption(json)
  .action(async (name: string, options: Output & { role: string }) =>
    (await import('./maintenance.js')).addOperator(name, options),
  );

program
  .command('secrets')
  .description('manage the encryption of stored secrets')
  .command('rotate')
  .description('encrypt stored secrets again under the current key')
  .addOption(json)
  .action(async (output: Output) => (await import('./maintenance.js')).rotate(output));

program
  .command('restored')
  .description('after a restore: look up every open operation before any send or cancel')
  .addOption(json)
  .action(async (output: Output) => (await import('./maintenance.js')).restored(output));

program
  .command('verify')
  .description('audit the stored data; exits 1, with the ids, if anything is wrong')
  .addOption(json)
  .action(async (output: Output) => (await import('./verify.js')).runVerify(output));

await program.parseAsync().catch((error: unknown) => {
  // The system's own refusals, such as a folder that cannot be written, need no stack either.
  const isPlain = error instanceof StartupError || (error instanceof Error && 'syscall' in error);
  console.error(isPlain ? `payonce: ${error.message}` : error);
  process.exit(1);
});
