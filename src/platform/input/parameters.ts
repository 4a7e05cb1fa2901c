import { Param, Query, type ArgumentMetadata, type PipeTransform } from '@nestjs/common';
import { Problem } from '../http/problem.js';
import { isId, type IdPrefix } from '../ids.js';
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
  return Param(name, {
    transform: (value: unknown) => {
      if (!isId(value, prefix)) throw Problem.notFound(`id; one here starts with ${prefix}_`);
      return value;
    },
  });
}
