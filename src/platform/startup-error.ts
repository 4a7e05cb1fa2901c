/** A cause that the person running a command can fix. It is printed without a stack trace. */
export class StartupError extends Error {}
