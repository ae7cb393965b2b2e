package io.stampede.intercept;

import io.stampede.annotation.Operation;
import io.stampede.annotation.ReturnType;
import java.lang.reflect.AnnotatedElement;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import org.springframework.core.CollectionFactory;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;

/**
 * Converts between what a method returns and what its cache holds.
 *
 * @param optional whether the method wraps its value, which the cache holds bare so that other methods can share it
 * @param filtered whether {@code @PostFilter} will remove elements from the result in place
 */
record ResultAdapter(boolean optional, boolean filtered) {

    static ResultAdapter of(Operation operation, ReturnType returned) {
        return new ResultAdapter(
                returned.isOptional(),
                isFiltered(operation.method()) || isFiltered(operation.annotated()) || isFiltered(operation.owner()));
    }

    private static boolean isFiltered(AnnotatedElement element) {
        return MergedAnnotations.from(element, SearchStrategy.TYPE_HIERARCHY)
                .isPresent("org.springframework.security.access.prepost.PostFilter");
    }

    @Nullable
    Object toCache(@Nullable Object result) {
        return optional && result instanceof Optional<?> wrapped ? wrapped.orElse(null) : result;
    }

    @Nullable
    Object toCaller(@Nullable Object value) {
        Object own = filtered ? copy(value) : value;
        return optional ? Optional.ofNullable(own) : own;
    }

    private static @Nullable Object copy(@Nullable Object value) {
        if (value instanceof Collection<?> collection) {
            Collection<Object> copy = collection instanceof Queue<?>
                    ? CollectionFactory.createCollection(collection.getClass(), collection.size())
                    : CollectionFactory.createApproximateCollection(collection, collection.size());
            copy.addAll(collection);
            return copy;
        }
        if (value instanceof Map<?, ?> map) {
            Map<Object, Object> copy = CollectionFactory.createApproximateMap(map, map.size());
            copy.putAll(map);
            return copy;
        }
        return value instanceof Object[] array ? array.clone() : value;
    }
}
