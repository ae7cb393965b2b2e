package io.stampede.objects.copy;

import java.lang.reflect.Field;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Teaches the {@link ValueCopier} about the objects of a library that it must not copy field by field, such as
 * Hibernate's proxies and collections. The copier asks about each object when it takes a snapshot, before it reads the
 * object or calls any of its methods. It does not ask again for each copy.
 */
public interface CopyRule {

    /** Whether the rule may apply to this class. If not, the copier asks nothing more about it in this value. */
    default boolean concerns(Class<?> type) {
        return true;
    }

    /**
     * Returns what makes this object's replacement in each copy, or null if the object needs none. The function runs on
     * the thread of the caller who gets the copy, once all ordinary objects of that copy are complete where that is
     * possible. Its argument is the copy of the object whose field holds this one, or null if no field holds it.
     */
    default @Nullable Function<@Nullable Object, Object> replacement(Object object) {
        return null;
    }

    /** The object to copy in place of this one, such as the entity behind a proxy. By default it is the same object. */
    default Object unwrap(Object object) {
        return object;
    }

    /** Why no copy of this object could be right, or null if one can. A value that holds it is then not cached. */
    default @Nullable String refusal(Object object) {
        return null;
    }

    /**
     * Whether each caller needs their own object of this class, even if it looks immutable or like a client, if only a
     * lambda holds it, or if the cache has {@code copy: false}.
     */
    default boolean forbidsSharing(Class<?> type) {
        return false;
    }

    /** Whether copies leave this field at its default value, because it ties the original to something else. */
    default boolean skips(Field field) {
        return false;
    }
}
