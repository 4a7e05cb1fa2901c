// The XRP Ledger's libraries require ES modules of cryptography, which Jest allows only from Node 24.9.
const XRPL_CRYPTOGRAPHY =
  '/node_modules/(xrpl|ripple-[^/]+|@xrplf/[^/]+)/node_modules/@(noble|scure)/';

export default {
  roots: ['test'],
  testMatch: ['**/*.test.ts'],
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  transformIgnorePatterns: [`^(?!.*${XRPL_CRYPTOGRAPHY}).*/node_modules/`],
  transform: {
    [XRPL_CRYPTOGRAPHY]: ['@swc/jest', { jsc: { target: 'es2022' } }],
    '\\.ts$': [
      '@swc/jest',
      {
        jsc: {
          target: 'es2022',
          parser: { syntax: 'typescript', decorators: true },
          transform: {
            legacyDecorator: true,
            decoratorMetadata: true,
            useDefineForClassFields: false,
          },
        },
      },
    ],
  },
  globalSetup: './test/support/global-setup.js',
  globalTeardown: './test/support/global-teardown.js',
  // Suites mostly wait on leases and backoff, so more of them can run than there are cores.
  maxWorkers: 6,
  // No test asserts on time. This only ends one that hangs.
  testTimeout: 120_000,
};
