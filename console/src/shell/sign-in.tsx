import { useState } from 'react';
import { ApiError, send, storedKey } from '../api/client';
import { FieldControl, valuesOf } from '../ui/field';
import logo from './logo.svg';

const NOT_A_KEY = 'That is not an operator’s key, or it has been revoked.';

export function SignIn({ onSignedIn }: { onSignedIn: () => void }) {
  const [error, setError] = useState<string>();

  async function tryKey(key: string) {
    try {
      // Other characters cannot go in a header, and the failure would look like a dead server.
      if (!/^[\x21-\x7e]+$/.test(key)) throw new Error(NOT_A_KEY);
      await send('/me', { key });
      storedKey.set(key);
      onSignedIn();
    } catch (error) {
      const isRefused = error instanceof ApiError && error.status === 401;
      setError(isRefused ? NOT_A_KEY : (error as Error).message);
    }
  }

  return (
    <main className="sign-in">
      <form
        className="panel"
        onSubmit={(event) => {
          event.preventDefault();
          void tryKey(valuesOf(event.currentTarget).key ?? '');
        }}
      >
        <h1 className="brand">
          <img src={logo} alt="" /> payonce console
        </h1>
        <FieldControl
          field={{
            name: 'key',
            label: 'Operator key',
            type: 'password',
            hint: 'It is kept in this tab, until you close it or sign out.',
          }}
        />
        {error && (
          <p className="notice bad" role="alert">
            {error}
          </p>
        )}
        <button className="primary">Sign in</button>
      </form>
    </main>
  );
}
