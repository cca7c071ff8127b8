import type { AcclimateError } from '../../errors.js';
import { corrupt, cutOff } from '../faults.js';

/** A class or function that a pickle names. It stays a name: nothing is imported or run. */
export class PickledName {
  constructor(readonly name: string) {}
}

/** Gives meaning to what a pickle can't express as plain data. */
export interface PickleRules {
  call(name: string, args: unknown[]): unknown;
  persistent(id: unknown): unknown;
}

/** Reads pickles of protocols 2 to 5 in turn. Tuples and lists become arrays, and dicts become maps. */
export class PickleReader {
  /** Just after the last pickle read. */
  position = 0;
  private stack: unknown[] = [];
  private outerStacks: unknown[][] = [];
  private memo = new Map<number, unknown>();

  constructor(
    private readonly file: string,
    private readonly bytes: Buffer,
    private readonly rules: PickleRules,
  ) {}

  read(): unknown {
    this.stack = [];
    this.outerStacks = [];
    this.memo = new Map();
    for (;;) {
      const opcode = String.fromCharCode(this.unsigned(1));
      if (opcode === '.') return this.pop();
      if (!this.bookkeep(opcode)) {
        // Not inlined: making a value may replace the stack.
        const value = this.value(opcode);
        this.stack.push(value);
      }
    }
  }

  /** Runs an opcode that makes no new value; false if it is not one. */
  private bookkeep(opcode: string): boolean {
    switch (opcode) {
      case '\x80': // PROTO
        this.skip(1);
        return true;
      case '\x95': // FRAME
        this.skip(8);
        return true;
      case '(': // MARK
        this.outerStacks.push(this.stack);
        this.stack = [];
        return true;
      case 'q': // BINPUT
      case 'r': // LONG_BINPUT
        this.memo.set(this.unsigned(opcode === 'q' ? 1 : 4), this.top());
        return true;
      case '\x94': // MEMOIZE
        this.memo.set(this.memo.size, this.top());
        return true;
      case 'a': // APPEND
      case 'e': // APPENDS
        this.append(opcode === 'a' ? this.popMany(1) : this.popToMark());
        return true;
      case 's': // SETITEM
      case 'u': // SETITEMS
        this.setItems(opcode === 's' ? this.popMany(2) : this.popToMark());
        return true;
      case 'b': // BUILD: a state_dict's attributes, such as _metadata, say nothing about its tensors.
        this.pop();
        return true;
      default:
        return false;
    }
  }

  private value(opcode: string): unknown {
    switch (opcode) {
      case 'N': // NONE
        return null;
      case '\x88': // NEWTRUE
        return true;
      case '\x89': // NEWFALSE
        return false;
      case 'K': // BININT1
        return this.unsigned(1);
      case 'M': // BININT2
        return this.unsigned(2);
      case 'J': // BININT
        return this.bytes.readInt32LE(this.skip(4));
      case '\x8a': // LONG1
        return this.long(this.unsigned(1));
      case 'G': // BINFLOAT
        return this.bytes.readDoubleBE(this.skip(8));
      case 'X': // BINUNICODE
      case 'T': // BINSTRING
        return this.text(this.unsigned(4));
      case '\x8c': // SHORT_BINUNICODE
      case 'U': // SHORT_BINSTRING
        return this.text(this.unsigned(1));
      case ']': // EMPTY_LIST
      case ')': // EMPTY_TUPLE
        return [];
      case '\x85': // TUPLE1
        return this.popMany(1);
      case '\x86': // TUPLE2
        return this.popMany(2);
      case '\x87': // TUPLE3
        return this.popMany(3);
      case 't': // TUPLE
        return this.popToMark();
      case '}': // EMPTY_DICT
        return new Map();
      case 'h': // BINGET
        return this.recall(this.unsigned(1));
      case 'j': // LONG_BINGET
        return this.recall(this.unsigned(4));
      case 'c': // GLOBAL
        return this.name([this.line(), this.line()]);
      case '\x93': // STACK_GLOBAL
        return this.name(this.popMany(2));
      case 'R': // REDUCE
      case '\x81': // NEWOBJ
        return this.call(this.popMany(2));
      case 'Q': // BINPERSID
        return this.rules.persistent(this.pop());
      default:
        throw this.malformed();
    }
  }

  private malformed(): AcclimateError {
    return corrupt(this.file, `This is not a PyTorch state_dict (at byte ${this.position} of its pickle).`);
  }

  /** Passes `length` bytes, and returns where they start. */
  private skip(length: number): number {
    if (this.position + length > this.bytes.length) throw cutOff(this.file);
    this.position += length;
    return this.position - length;
  }

  private unsigned(length: number): number {
    return this.bytes.readUIntLE(this.skip(length), length);
  }

  private long(length: number): number {
    const digits = this.bytes.subarray(this.skip(length), this.position);
    const magnitude = digits.reduceRight((sum, digit) => sum * 256n + BigInt(digit), 0n);
    return Number(BigInt.asIntN(8 * length, magnitude));
  }

  private text(length: number): string {
    return this.bytes.toString('utf8', this.skip(length), this.position);
  }

  private line(): string {
    const end = this.bytes.indexOf('\n', this.position);
    if (end < 0) throw cutOff(this.file);
    return this.text(end + 1 - this.position).slice(0, -1);
  }

  private top(): unknown {
    if (this.stack.length === 0) throw this.malformed();
    return this.stack.at(-1);
  }

  private pop(): unknown {
    return this.popMany(1)[0];
  }

  private popMany(count: number): unknown[] {
    if (this.stack.length < count) throw this.malformed();
    return this.stack.splice(-count);
  }

  private popToMark(): unknown[] {
    const items = this.stack;
    const outer = this.outerStacks.pop();
    if (!outer) throw this.malformed();
    this.stack = outer;
    return items;
  }

  private recall(key: number): unknown {
    if (!this.memo.has(key)) throw this.malformed();
    return this.memo.get(key);
  }

  private append(items: unknown[]): void {
    const list = this.top();
    if (!Array.isArray(list)) throw this.malformed();
    for (const item of items) list.push(item);
  }

  private setItems(items: unknown[]): void {
    const dict = this.top();
    if (!(dict instanceof Map) || items.length % 2 !== 0) throw this.malformed();
    for (let index = 0; index < items.length; index += 2) dict.set(items[index], items[index + 1]);
  }

  private name([module, name]: unknown[]): PickledName {
    if (typeof module !== 'string' || typeof name !== 'string') throw this.malformed();
    return new PickledName(`${module}.${name}`);
  }

  private call([callee, args]: unknown[]): unknown {
    if (!(callee instanceof PickledName) || !Array.isArray(args)) throw this.malformed();
    return this.rules.call(callee.name, args);
  }
}
