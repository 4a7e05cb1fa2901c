import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { needs } from '../support/programs.js';
import { useSystem } from '../support/system.js';

const page = (name) => readFileSync(`docs/${name}.md`, 'utf8');

test('every test that the guarantees cite exists', () => {
  const cited = [...page('guarantees').matchAll(/^- `(test\/\S+)`: "(.+)"/gm)];
  expect(cited.length).toBeGreaterThan(20);
  const missing = cited.filter(([, file, name]) => !readFileSync(file, 'utf8').includes(name));
  expect(missing.map(([line]) => line)).toEqual([]);
});

needs('jq').describe('the commands of a first payment', () => {
  const system = useSystem();

  test('pay once and refund, as they are printed', async () => {
    const shop = await system.shop();
    const cwd = mkdtempSync(join(tmpdir(), 'payonce-manual-'));
    system.onStop(() => rmSync(cwd, { recursive: true }));
    mkdirSync(join(cwd, '.payonce'));
    const credentials = { url: system.url, merchant_key: shop.key, operator_key: system.admin.key };
    writeFileSync(join(cwd, '.payonce/credentials.json'), JSON.stringify(credentials));

    const blocks = [...page('first-payment').matchAll(/```sh\n(.*?)```/gs)];
    const script = blocks.map(([, commands]) => commands).join('');
    const env = { PATH: process.env.PATH };
    const { stdout } = await promisify(execFile)('bash', ['-euc', script], { cwd, env });

    expect(stdout).toMatch(/^pay_\w+\ncompleted\nidempotency_key_reused\ncompleted\n/);
    expect(stdout).toMatch(/refund.completed\npayment.completed\n.*"balance": "1499"/s);
    expect(shop.provider.book).toHaveLength(2);
  });
});
