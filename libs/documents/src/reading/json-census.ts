// A module of its own, so that a reader's process loads the contracts and their schemas only for JSON.
export { excessOf } from '@ferrule/contracts';
