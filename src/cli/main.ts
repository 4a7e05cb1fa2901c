#!/usr/bin/env node
import 'reflect-metadata';
import { Command, Option } from 'commander';
import { VERSION } from '../app/version.js';
import { ROLES } from '../platform/config.js';
import { StartupError } from '../platform/startup-error.js';

// Each command is loaded when it is run, so that `--help` and small commands start quickly.
const program = new Command('payonce')
  .description('A payment API in which one payment intent moves money at most once.')
  .version(VERSION)
  .showHelpAfterError();

program
  .command('dev')
  .description('run everything on this machine, with a sandbox provider and a demo merchant')
  .action(async () => (await import('./dev/dev.js')).dev());

program
  .command('demo')
  .description('fill the dev server that is running in this folder with payments of every kind')
  .action(async () => (await import('./demo.js')).demo());

program
  .command('serve')
  .description('run in production')
  .option('--roles <roles>', 'what this process does, separated by commas', ROLES.join())
  .action(async ({ roles }: { roles: string }) => (await import('./serve.js')).serve(roles));

program
  .command('migrate')
  .description('apply pending migrations; safe when several run at once')
  .action(async () => (await import('./maintenance.js')).runMigrations());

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
  .option('--json', 'print JSON')
  .action(async (name: string, options: { role: string; json?: boolean }) =>
    (await import('./maintenance.js')).addOperator(name, options),
  );

program
  .command('secrets')
  .description('manage the encryption of stored secrets')
  .command('rotate')
  .description('encrypt stored secrets again under the current key')
  .action(async () => (await import('./maintenance.js')).rotate());

program
  .command('restored')
  .description('after a restore: look up every open operation before any send or cancel')
  .action(async () => (await import('./maintenance.js')).restored());

program
  .command('verify')
  .description('audit the stored data; exits 1, with the ids, if anything is wrong')
  .option('--json', 'print JSON')
  .action(async (options: { json?: boolean }) => (await import('./verify.js')).runVerify(options));

await program.parseAsync().catch((error: unknown) => {
  console.error(error instanceof StartupError ? `payonce: ${error.message}` : error);
  process.exit(1);
});
