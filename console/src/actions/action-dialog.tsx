import { useEffect, useRef, useState } from 'react';
import { ApiError } from '../api/client';
import { inMajorUnits } from '../money';
import { FieldControl, valuesOf, type Field, type Values } from '../ui/field';
import type { Action } from './action';
import { keyFor, perform, wasKeyUsed, type Outcome } from './perform';

const REASON: Field = {
  name: 'reason',
  label: 'Reason',
  type: 'textarea',
  hint: 'It is kept with your name in the audit log.',
};

interface Props {
  action: Action;
  onDone: (outcome: Outcome) => void;
  onClose: () => void;
}

export function ActionDialog({ action, onDone, onClose }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [key] = useState(() => keyFor(action));
  const [values, setValues] = useState<Values>({});
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<Error>();
  const [secret, setSecret] = useState<string>();
  useEffect(() => dialog.current?.showModal(), []);

  async function submit(form: HTMLFormElement) {
    setBusy(true);
    setError(undefined);
    try {
      const outcome = await perform(action, key, form);
      setSecret(outcome.answer.api_key);
      if (!outcome.answer.api_key) dialog.current?.close();
      onDone(outcome);
    } catch (error) {
      setError(error as Error);
    } finally {
      setBusy(false);
    }
  }

  const own = typeof action.fields === 'function' ? action.fields(values) : (action.fields ?? []);
  const fields = action.reasonless ? own : [...own, REASON];
  const isOver = secret !== undefined || wasKeyUsed(error);
  return (
    <dialog
      ref={dialog}
      aria-labelledby="action-title"
      aria-describedby="action-effect"
      onClose={onClose}
      onCancel={(event) => {
        if (busy) event.preventDefault();
      }}
    >
      <form
        onChange={(event) => {
          setValues(valuesOf(event.currentTarget));
        }}
        onSubmit={(event) => {
          event.preventDefault();
          if (!busy && !isOver) void submit(event.currentTarget);
        }}
      >
        <div>
          <h2 id="action-title">{action.label}</h2>
          {action.subject && <p className="muted">{action.subject}</p>}
        </div>
        <p id="action-effect">{action.effect}</p>
        {!isOver && fields.map((field) => <FieldControl key={field.name} field={field} />)}
        {secret && (
          <div className="notice good" role="status">
            <p>Copy this key now. It is not shown again.</p>
            <code className="secret">{secret}</code>
          </div>
        )}
        {error && (
          <p className="notice bad" role="alert">
            {explain(error, action)}
          </p>
        )}
        <div className="buttons">
          <button type="button" disabled={busy} onClick={() => dialog.current?.close()}>
            {isOver ? 'Close' : 'Go back'}
          </button>
          {!isOver && (
            <button className={action.grave ? 'grave' : 'primary'} aria-disabled={busy}>
              {busy ? 'Working…' : action.label}
            </button>
          )}
        </div>
      </form>
    </dialog>
  );
}

function explain(error: Error, { assets }: Action): string {
  if (wasKeyUsed(error)) {
    return 'An earlier try did go through, with other details, so this one did nothing. Look at what it did before you act again.';
  }
  return error instanceof ApiError && error.isUnclear
    ? `${error.message} This may or may not have been done. Trying again is safe: it cannot be done twice.`
    : inMajorUnits(error.message, assets);
}
