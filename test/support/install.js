import { execSync, spawnSync } from 'node:child_process';

const SEARCH_PATH = `${process.env.PATH}:/usr/sbin`;

function locate(program) {
  return spawnSync('sh', ['-c', `command -v ${program}`], {
    env: { PATH: SEARCH_PATH },
    encoding: 'utf8',
  }).stdout.trim();
}

/** The path of a program. A missing one is installed from Debian, if that needs no prompt. */
export function install(program, debianPackage = program) {
  const line = `apt-get update -qq && apt-get install -y -qq --no-install-recommends ${debianPackage}`;
  if (!locate(program) && process.getuid?.() === 0 && locate('apt-get')) {
    // Suites start side by side, and apt allows one caller at a time.
    execSync(`flock /var/lock/payonce-apt sh -c '${line}'`, {
      env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
    });
  }
  const path = locate(program);
  if (!path) throw new Error(`${program} is not installed. To install it: sudo sh -c '${line}'`);
  return path;
}
