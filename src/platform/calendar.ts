// Days, written as 2027-01-02, in a named time zone. Node's own zone data is used, since that is what
// a connection's zone was checked against, and PostgreSQL reads some of the same names otherwise.

export const DAY_MS = 86_400_000;

/** Gives a function, because making a formatter costs far more than using it. */
export function dayIn(timeZone: string): (time: Date) => string {
  // Swedish writes dates in the order and spelling of ISO 8601.
  const formatter = new Intl.DateTimeFormat('sv-SE', { timeZone, dateStyle: 'short' });
  return (time) => formatter.format(time);
}

/** The first moment of the day after. It is searched for, since a clock change can skip midnight. */
export function endOfDay(day: string, timeZone: string): Date {
  const dayOf = dayIn(timeZone);
  let within = Date.parse(day);
  let past = within + 2 * DAY_MS;
  while (past - within > 1) {
    const middle = Math.floor((within + past) / 2);
    if (dayOf(new Date(middle)) > day) past = middle;
    else within = middle;
  }
  return new Date(past);
}
