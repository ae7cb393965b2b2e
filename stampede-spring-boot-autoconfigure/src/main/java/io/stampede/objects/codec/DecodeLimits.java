package io.stampede.objects.codec;

import io.stampede.objects.model.KeyLookup;
import io.stampede.objects.model.Parts;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URL;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import java.util.SortedSet;
import org.jspecify.annotations.Nullable;

/**
 * Limits the memory and the hashing that reading one value may use. A few stored bytes can describe a great deal of
 * either: sixty nested lists, each holding the next one twice, take 2<sup>60</sup> steps to hash. So the reader
 * estimates each cost and subtracts it here before it does the work, and is stopped when nothing is left.
 */
final class DecodeLimits {

    private static final long HEAP = Runtime.getRuntime().maxMemory() / 4;
    private static final long BASE_STEPS = 10_000_000;
    private static final int STEPS_PER_BYTE = 4;

    /** Collisions among so few keys cost too little to look for. */
    private static final int FEW_KEYS = 8;

    private long heap;
    private long steps;

    private DecodeLimits(long heap, long steps) {
        this.heap = heap;
        this.steps = steps;
    }

    static DecodeLimits forBytes(int length) {
        return new DecodeLimits(HEAP, BASE_STEPS + (long) STEPS_PER_BYTE * length);
    }

    void spendHeap(long bytes) {
        heap -= bytes;
        if (heap < 0) {
            throw new UnsupportedValueException("it would take more than a quarter of the heap");
        }
    }

    void spendOnObject(int fields) {
        spendHeap(24 + 8L * fields);
    }

    void spendOnContainer(int elements) {
        spendHeap(128 + 16L * elements);
    }

    /** Subtracts the cost of putting the keys into a set or map. Every {@code stride}th part is a key. */
    void spendOnKeys(@Nullable Object[] parts, int stride, KeyLookup lookup) {
        if (lookup == KeyLookup.NONE) {
            return;
        }
        spendHeap(48L * parts.length / stride);
        if (lookup != KeyLookup.SORTED) {
            spendOnHashing(parts, stride, lookup);
        }
    }

    /** Subtracts the cost of looking each key up once more. */
    void spendOnLookups(Collection<?> keys) {
        if (!(keys instanceof SortedSet<?>)) {
            spendOnHashing(Parts.of(keys), 1, KeyLookup.HASHED);
        }
    }

    private void spendOnHashing(@Nullable Object[] parts, int stride, KeyLookup lookup) {
        int count = parts.length / stride;
        long before = steps;
        for (int i = 0; i < count; i++) {
            spendOnHash(parts[i * stride], 0);
        }
        if (count > FEW_KEYS) {
            long stepsPerKey = (before - steps) / count;
            int[] hashes = new int[count];
            Arrays.setAll(hashes, i -> Objects.hashCode(parts[i * stride]));
            if (lookup == KeyLookup.PROBED) {
                spendOnProbes(hashes, stepsPerKey);
            } else {
                spendOnCollisions(hashes, stepsPerKey);
            }
        }
    }

    /**
     * Counts a step for each object that the key's {@code hashCode} would visit. Which fields an application's own
     * {@code hashCode} uses is unknown, so in its plain classes only fields of type {@code Object} are followed.
     */
    private void spendOnHash(@Nullable Object key, int depth) {
        spendSteps(1 + bulkOf(key));
        if (key == null || key instanceof String || key instanceof Number || key instanceof Enum<?>) {
            return;
        }
        if (depth > GraphWriter.MAX_DEPTH) {
            throw new UnsupportedValueException("a key of a set or map contains itself");
        }
        if (key instanceof URL) {
            throw new UnsupportedValueException("a URL in the key of a set or map would be looked up in DNS. Use URI");
        }
        TypeCodec codec = TypeCodecs.of(key.getClass());
        if (key instanceof Collection<?> collection) {
            collection.forEach(element -> spendOnHash(element, depth + 1));
        } else if (key instanceof Map<?, ?> map) {
            map.entrySet().forEach(entry -> spendOnHash(entry, depth));
        } else if (codec instanceof BuiltCodec holder) {
            for (Object part : holder.container.partsOf(key)) {
                spendOnHash(part, depth + 1);
            }
        } else if (codec instanceof RecordCodec record) {
            record.storedFields().forEach(stored -> spendOnHash(stored.get(key), depth + 1));
        } else if (codec instanceof ObjectCodec object) {
            for (StoredField stored : object.storedFields()) {
                if (object.isLibraryValue() || stored.field().getType() == Object.class) {
                    spendOnHash(stored.get(key), depth + 1);
                }
            }
        }
    }

    private static int bulkOf(@Nullable Object key) {
        if (key instanceof String text) {
            return text.length() / 64;
        } else if (key instanceof BigInteger number) {
            return number.bitLength() / 256;
        } else if (key instanceof BigDecimal number) {
            return bulkOf(number.unscaledValue());
        }
        return key instanceof BitSet bits ? bits.length() / 256 : 0;
    }

    /** A hash table compares each key with every earlier key that has the same hash code. */
    private void spendOnCollisions(int[] hashes, long stepsPerKey) {
        Arrays.sort(hashes);
        for (int i = 1, earlier = 0; i < hashes.length; i++) {
            earlier = hashes[i] == hashes[i - 1] ? earlier + 1 : 0;
            spendSteps(earlier * stepsPerKey);
        }
    }

    /** {@code Set.of} and {@code Map.of} compare a key with all keys from its place to the next free one. */
    private void spendOnProbes(int[] hashes, long stepsPerKey) {
        boolean[] taken = new boolean[2 * hashes.length];
        for (int hash : hashes) {
            int place = Math.floorMod(hash, taken.length);
            for (; taken[place]; place = (place + 1) % taken.length) {
                spendSteps(stepsPerKey);
            }
            taken[place] = true;
        }
    }

    private void spendSteps(long count) {
        steps -= count;
        if (steps < 0) {
            throw new UnsupportedValueException(
                    "the keys of its sets and maps would take too long to hash and compare");
        }
    }
}
