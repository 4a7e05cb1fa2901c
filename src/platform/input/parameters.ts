import { Param, Query, type ArgumentMetadata, type PipeTransform } from '@nestjs/common';
import { ApiParam } from '@nestjs/swagger';
import { Problem } from '../http/problem.js';
import { isId, type IdPrefix } from '../ids.js';
import { id } from '../reference/shape.js';
import { parse, type InputClass } from './parse.js';

const queryPipe: PipeTransform<object> = {
  transform: (query, { metatype }: ArgumentMetadata) => parse(metatype as InputClass, query),
};

/** The query string, parsed into the parameter's class. */
export function ParsedQuery(): ParameterDecorator {
  return Query(queryPipe);
}

/** An id in the path. Anything else is a 404, and never reaches the database. */
export function IdParam(prefix: IdPrefix, name = 'id'): ParameterDecorator {
  const parsed = Param(name, {
    transform: (value: unknown) => {
      if (!isId(value, prefix)) throw Problem.notFound(`id; one here starts with ${prefix}_`);
      return value;
    },
  });
  return (prototype, method = '', place) => {
    const route = Object.getOwnPropertyDescriptor(prototype, method) as PropertyDescriptor;
    ApiParam({ name, schema: id(prefix).schema })(prototype, method, route);
    parsed(prototype, method, place);
  };
}
