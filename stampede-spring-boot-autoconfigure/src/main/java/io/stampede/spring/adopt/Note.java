package io.stampede.spring.adopt;

import io.stampede.core.concurrent.Entropy;
import io.stampede.core.store.Entry;
import org.jspecify.annotations.Nullable;

/**
 * What a <em>record</em> says. For an adopted cache, the engine holds a record in place of each value: a number that is
 * different for each write. Its lowest three bits are the note, and the next says whether the value was null. Records are
 * stored in Redis, so these bits must never change.
 */
enum Note {
    /** A load has put the value. Only such a value is refreshed. */
    LOADED(1),
    /** The application has put the value. */
    PUT(2),
    /** The application is putting a value right now, so no load may put one. */
    WRITING(3),
    /** A load's result was not put, because an eviction or a put came during the load. */
    OUTDATED(4),
    /** A load ended without a put, as when {@code unless} rejects its result. This is never stored. */
    NOTHING(5);

    private static final int NOTE_BITS = 7;
    private static final int NULL_BIT = 8;

    private final int bits;

    Note(int bits) {
        this.bits = bits;
    }

    long newRecord(@Nullable Object value) {
        return (Entropy.nextId() & ~(long) (NOTE_BITS | NULL_BIT)) | (value == null ? NULL_BIT : 0) | bits;
    }

    boolean isOn(long record) {
        return (record & NOTE_BITS) == bits;
    }

    /** The entry's record, or 0 if there is none. */
    static long recordOf(@Nullable Entry entry) {
        return entry != null && entry.content() instanceof Long record ? record : 0;
    }

    static boolean standsForAValue(long record) {
        return LOADED.isOn(record) || PUT.isOn(record) || WRITING.isOn(record);
    }

    /** If only one of the two is null, code that Stampede does not see has put the value since. */
    static boolean isLoaded(long record, @Nullable Object value) {
        return LOADED.isOn(record) && ((record & NULL_BIT) != 0) == (value == null);
    }
}
