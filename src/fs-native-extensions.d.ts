// Pinned at 1.5, which has no types: the addon of 1.6 crashes Node 20 as it loads.
declare module 'fs-native-extensions' {
  /** False if another open file holds the lock. */
  export function tryLock(descriptor: number): boolean;
}
