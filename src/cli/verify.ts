import { verify, type Finding } from '../accounting/verify/verify.js';
import { withMigratedDatabase } from './maintenance.js';
import { report, type Output } from './output.js';

export async function runVerify(output: Output): Promise<void> {
  const findings: Finding[] = [];
  await withMigratedDatabase(async (database) => {
    for await (const finding of verify(database)) {
      findings.push(finding);
      if (!output.json) console.log(describe(finding));
    }
  });

  const failed = findings.filter(({ count }) => count > 0).length;
  const verdict =
    failed > 0
      ? `${failed} of ${findings.length} checks failed.`
      : `All ${findings.length} checks hold.`;
  report(output, { ok: failed === 0, checks: findings }, `\n${verdict}`);
  if (failed > 0) process.exitCode = 1;
}

function describe({ name, promise, count, ids }: Finding): string {
  const unlisted = count > ids.length ? [`and ${count - ids.length} more`] : [];
  const heading = `${count > 0 ? 'FAIL' : 'ok  '}  ${name.padEnd(18)} ${promise}`;
  return [heading, ...ids, ...unlisted].join('\n        ');
}
