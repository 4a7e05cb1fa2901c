import { useConnection } from '../api/hooks';
import type { Books } from '../api/types';
import { formatMoney, inMajorUnits } from '../money';
import { IdLink } from './links';

export function Amount({ value, books }: { value: string; books: Books }) {
  const assets = useConnection(books.connection_id)?.assets;
  return <span className="amount">{formatMoney(value, books.currency, assets)}</span>;
}

/** A sentence of the API's that may quote amounts and ids. */
export function Sentence({ text, connectionId }: { text: string; connectionId: string | null }) {
  const sentence = inMajorUnits(text, useConnection(connectionId)?.assets);
  return sentence
    .split(/\b([a-z]{3,4}_[0-9a-f]{32})\b/)
    .map((part, place) => (place % 2 === 0 ? part : <IdLink key={place} id={part} />));
}
