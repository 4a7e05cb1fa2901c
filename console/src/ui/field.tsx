import { useId } from 'react';
import { useConnections, useMerchants } from '../api/hooks';
import { titleOf } from '../words';

export type Choices = [value: string, label: string][];
export type Values = Partial<Record<string, string>>;

export interface Field {
  name: string;
  label: string;
  type?: 'text' | 'password' | 'date' | 'datetime-local' | 'file' | 'textarea';
  choices?: Choices;
  initial?: string;
  optional?: boolean;
  hint?: string;
}

/** A labelled control. The form around it reads its value by name. */
export function FieldControl({ field }: { field: Field }) {
  const { name, label, type = 'text', choices, initial, optional, hint } = field;
  const id = useId();
  const common = {
    id,
    name,
    defaultValue: initial,
    required: !optional,
    // A browser would otherwise offer the operator's saved key as a provider's secret.
    autoComplete: type === 'password' && name !== 'key' ? 'new-password' : 'off',
    'aria-describedby': hint && `${id}-hint`,
  };
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {choices ? (
        // Choices can arrive after the first drawing, and the initial one must then be picked again.
        <select key={choices.length} {...common}>
          {choices.map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      ) : type === 'textarea' ? (
        <textarea rows={2} {...common} />
      ) : (
        <input type={type} {...common} />
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

/** A form's text fields that were filled in. */
export function valuesOf(form: HTMLFormElement): Record<string, string> {
  const texts = [...new FormData(form)].flatMap(([name, value]) =>
    typeof value === 'string' && value.trim() ? [[name, value.trim()] as const] : [],
  );
  return Object.fromEntries(texts);
}

export function choicesOf(names: readonly string[]): Choices {
  return names.map((name) => [name, titleOf(name)]);
}

export function useMerchantChoices(): Choices {
  return useMerchants().data?.data.map(({ id, name }) => [id, name]) ?? [];
}

export function useConnectionChoices(): Choices {
  const merchants = new Map(useMerchantChoices());
  const connections = useConnections().data?.data ?? [];
  return connections.map(({ id, name, merchant_id }) => [
    id,
    `${merchants.get(merchant_id) ?? merchant_id} / ${name}`,
  ]);
}
