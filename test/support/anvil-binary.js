import { createRequire } from 'node:module';

/** The platform's own Anvil, since the package's wrapper hides its failures. */
export function anvilBinary() {
  const arch = process.arch === 'x64' ? 'amd64' : process.arch;
  const name = process.platform === 'win32' ? 'anvil.exe' : 'anvil';
  const path = `@foundry-rs/anvil-${process.platform}-${arch}/bin/${name}`;
  return createRequire(import.meta.url).resolve(path);
}
