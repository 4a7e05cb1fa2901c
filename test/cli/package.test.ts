import { execFile } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { createDatabase } from '../support/database.js';
import { PayonceProcess } from '../support/process.js';

const run = promisify(execFile);
const manifest = JSON.parse(fs.readFileSync('package.json', 'utf8'));
const root = fs.mkdtempSync(join(tmpdir(), 'payonce-package-'));
let tarball, files;

beforeAll(async () => {
  const flags = [
    '--json',
    '--ignore-scripts',
    '--offline',
    '--no-update-notifier',
    '--pack-destination',
    root,
  ];
  const [packed] = JSON.parse((await run('npm', ['pack', ...flags])).stdout);
  tarball = join(root, packed.filename);
  files = packed.files.map(({ path }) => path);
});
afterAll(() => fs.rmSync(root, { recursive: true }));

/** A project with the tarball, or some of it, and links to these dependencies and no others. */
async function install(dependencies, parts = []) {
  const cwd = fs.mkdtempSync(join(root, 'project-'));
  const home = join(cwd, 'node_modules/payonce');
  fs.mkdirSync(home, { recursive: true });
  const members = parts.map((part) => `package/${part}`);
  await run('tar', ['-xzf', tarball, '-C', home, '--strip-components=1', ...members]);
  for (const name of dependencies) {
    const link = join(cwd, 'node_modules', name);
    fs.mkdirSync(dirname(link), { recursive: true });
    fs.symlinkSync(resolve('node_modules', name), link);
  }
  return { cwd, home };
}

async function evaluate({ cwd }, program) {
  return (await run(process.execPath, ['--input-type=module', '--eval', program], { cwd })).stdout;
}

test('the tarball holds all that it exports, and no source, test or key', () => {
  const exported = JSON.stringify(manifest.exports).match(/dist[^"]+/g);
  expect(files).toEqual(expect.arrayContaining([...exported, 'LICENSE', 'docs/settings.md']));
  expect(files.filter((path) => /^(src|test|bench)\/|(^|\/)\.|\.map$/.test(path))).toEqual([]);
});

test('every package that it imports, even on first use of a rail, is a dependency', () => {
  const imported = files
    .filter((path) => /^dist\/(src|migrations)\/.*\.js$/.test(path))
    .flatMap((path) => [
      ...fs
        .readFileSync(path, 'utf8')
        .matchAll(
          /(?:^(?:import|export) (?:.* from )?|import\()['"]((?:@[\w-]+\/)?\w[\w.-]*)['"/]/gm,
        ),
    ])
    .map(([, name]) => name);
  expect(imported).toEqual(expect.arrayContaining(['xrpl', '@nestjs/core']));
  expect(imported.filter((name) => !(name in manifest.dependencies))).toEqual([]);
});

test("the browser's fetch needs nothing outside its own folder", async () => {
  const project = await install([], ['package.json', 'dist/src/client/fetch']);
  const program = `console.log(Object.keys(await import('payonce/client/fetch')))`;
  expect(await evaluate(project, program)).toContain('idempotentFetch');
});

test('installed, dev serves the console, and takes a payment from a client with no server beside it', async () => {
  const { cwd, home } = await install(Object.keys(manifest.dependencies));
  const clientOnly = await install(['standardwebhooks'], ['package.json', 'dist/src/client']);
  const database = await createDatabase('template0');
  const env = { DATABASE_URL: database.url, PORT: '0' };
  const main = join(home, manifest.bin.payonce);
  const dev = new PayonceProcess(['dev', '--json'], env, { cwd, main });
  try {
    const ready = JSON.parse((await dev.printed(/^.*\n/))[0]);
    expect(ready).not.toHaveProperty('secret_key');
    const [, firstExample] = /```js\n(.*?)```/s.exec(fs.readFileSync('docs/client.md', 'utf8'));
    const program = firstExample
      .replace('http://127.0.0.1:3000', ready.url)
      .replace('process.env.MERCHANT_KEY', `'${ready.merchant_key}'`);
    expect(await evaluate(clientOnly, program)).toBe('completed\n');

    const page = await (await fetch(`${ready.admin_url}/console/`)).text();
    const [script] = /\/console\/assets\/[^"]+\.js/.exec(page);
    const { status, headers } = await fetch(ready.admin_url + script, { method: 'HEAD' });
    expect([status, headers.get('content-type')]).toEqual([200, expect.stringMatching(/script/)]);
  } finally {
    await dev.stop();
    await database.drop();
  }
});
