import type { ErrorCode } from '@ferrule/contracts';

export const exitCode = {
  ok: 0,
  failed: 1,
  invalid: 2,
  unreachable: 3,
  denied: 4,
  notFound: 5,
  waiting: 6,
  conflict: 7,
  brokenAudit: 8,
  interrupted: 130,
} as const;

export const exitCodesHelp = `
Exit codes:
  0 done   1 the run or command failed   2 bad usage or input   3 Ferrule cannot be reached
  4 the key is missing or not enough   5 not found   6 the run waits for a person
  7 refused as things now stand   8 the audit trail does not verify   130 interrupted`;

/** Ends a command after Ctrl-C, by way of its clean-up. */
export class Interrupted extends Error {}

export const exitCodeFor: Record<ErrorCode, number> = {
  invalid: exitCode.invalid,
  too_large: exitCode.invalid,
  unauthenticated: exitCode.denied,
  forbidden: exitCode.denied,
  not_found: exitCode.notFound,
  conflict: exitCode.conflict,
  internal: exitCode.failed,
  rate_limited: exitCode.unreachable,
  unavailable: exitCode.unreachable,
  timeout: exitCode.unreachable,
};
