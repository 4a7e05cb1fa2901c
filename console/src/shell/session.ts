import { createContext, useContext } from 'react';
import type { Operator, Role } from '../api/types';

const ROLES: Role[] = ['viewer', 'operator', 'admin'];

export const Session = createContext<Pick<Operator, 'name' | 'role'>>({ name: '', role: 'viewer' });

/** It only decides what is offered. The server decides what is allowed. */
export function useMay(): (needed: Role) => boolean {
  const { role } = useContext(Session);
  return (needed) => ROLES.indexOf(role) >= ROLES.indexOf(needed);
}
