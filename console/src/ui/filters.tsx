import { Link, useSearchParams } from 'react-router';
import { FieldControl, valuesOf, type Choices, type Field, type Values } from './field';

export function useFilters(): Values {
  return Object.fromEntries(useSearchParams()[0]);
}

export function anyOf(name: string, label: string, choices: Choices): Field {
  return { name, label, choices: [['', 'Any'], ...choices] };
}

/** A form whose values are the address's parameters. */
export function Filters({ fields }: { fields: Field[] }) {
  const [parameters, setParameters] = useSearchParams();
  return (
    <form
      className="filters"
      aria-label="Filters"
      onSubmit={(event) => {
        event.preventDefault();
        setParameters(valuesOf(event.currentTarget));
      }}
    >
      {fields.map((field) => {
        const initial = parameters.get(field.name) ?? undefined;
        return (
          <FieldControl
            key={`${field.name}=${initial}`}
            field={{ ...field, initial, optional: true }}
          />
        );
      })}
      <div className="buttons">
        <button>Filter</button>
        {parameters.size > 0 && <Link to="?">Clear</Link>}
      </div>
    </form>
  );
}
