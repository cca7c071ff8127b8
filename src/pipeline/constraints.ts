/** What is known of the entities of some units, in columns. */
export interface Constraints {
  /** [sets, tags]: 1 for each tag in a set. */
  sets: Uint8Array;
  /** For each unit, the set that its tag is in, or -1 for any tag. */
  kinds: Int32Array;
  /** For each unit: 1 if it continues the entity of the unit before, 0 if it does not, -1 if either may hold. */
  joins: Int8Array;
}
