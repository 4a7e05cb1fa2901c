import type { INestApplication, Type } from '@nestjs/common';
import { MetadataScanner, ModulesContainer, Reflector } from '@nestjs/core';
import { SwaggerModule, type OpenAPIObject } from '@nestjs/swagger';
import { ROUTE } from '../../idempotency/idempotency.interceptor.js';
import { AUDIENCE } from '../../merchants/access.guard.js';
import { DOCUMENTATION } from '../../platform/reference/documented.js';
import { MODELS } from '../../platform/reference/shape.js';
import { FRONT_MATTER, SECURITY_SCHEMES } from './front-matter.js';
import { HEADERS } from './headers.js';
import { describeOperation, jsonBodyOf, type Route, type ScannedOperation } from './operation.js';
import { Refusals } from './refusals.js';
import { WEBHOOKS } from './webhooks.js';

/** Serves `/openapi.json`, and `/docs` from files in the package. The document is built on first use. */
export function serveApiReference(app: INestApplication): void {
  SwaggerModule.setup('docs', app, () => describeApi(app), {
    jsonDocumentUrl: 'openapi.json',
    raw: ['json'],
    customSiteTitle: 'payonce API',
    swaggerOptions: { validatorUrl: null, defaultModelsExpandDepth: 0 },
  });
}

/** Nest finds the paths and the classes of their input. The rest comes from our own decorators. */
export function describeApi(app: INestApplication): OpenAPIObject {
  const routes = documentedRoutes(app);
  const bodies = [...routes.values()].flatMap((route) => jsonBodyOf(route) ?? []);
  const scan = SwaggerModule.createDocument(app, FRONT_MATTER, {
    extraModels: bodies,
    operationIdFactory: (controller, method) => `${controller}.${method}`,
  });
  const refusals = new Refusals();
  const describe = (scanned: ScannedOperation) => {
    const route = routes.get(scanned.operationId);
    if (!route) throw new Error(`${scanned.operationId} lacks @Documented.`);
    return describeOperation(route, scanned, refusals);
  };
  const paths = mapValues(scan.paths, (methods) =>
    mapValues(methods as Record<string, ScannedOperation>, describe),
  );
  const requests = bodies.map(({ name }): [string, object] => [
    name,
    { ...scan.components?.schemas?.[name], additionalProperties: false },
  ]);
  const components = {
    schemas: { ...MODELS, ...Object.fromEntries(requests) },
    responses: refusals.components,
    headers: HEADERS,
    securitySchemes: SECURITY_SCHEMES,
  };
  return { ...FRONT_MATTER, paths, webhooks: WEBHOOKS, components } as OpenAPIObject;
}

function documentedRoutes(app: INestApplication): Map<string, Route> {
  const reflector = new Reflector();
  const modules = [...app.get(ModulesContainer).values()];
  const controllers = modules.flatMap((module) => [...module.controllers.keys()] as Type[]);
  const routes = new Map<string, Route>();
  for (const controller of controllers) {
    const handlers = controller.prototype as Record<string, Type>;
    for (const method of new MetadataScanner().getAllMethodNames(handlers)) {
      const targets = [handlers[method] as Type, controller];
      const documentation = reflector.getAllAndOverride<Route['documentation'] | undefined>(
        DOCUMENTATION,
        targets,
      );
      if (!documentation) continue;
      routes.set(`${controller.name}.${method}`, {
        documentation,
        audience: reflector.getAllAndOverride(AUDIENCE, targets),
        idempotent: reflector.getAllAndOverride(ROUTE, targets),
      });
    }
  }
  return routes;
}

function mapValues<From, To>(values: Record<string, From>, change: (value: From) => To) {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, change(value)]));
}
