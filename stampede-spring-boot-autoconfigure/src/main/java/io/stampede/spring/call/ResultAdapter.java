package io.stampede.spring.call;

import io.stampede.objects.model.Sharing;
import io.stampede.spring.method.Operation;
import io.stampede.spring.method.ReturnType;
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
 * @param optional whether the method returns an {@code Optional}. The cache holds the value without it, so that methods
 *     which return the plain type can share the entry.
 * @param filtered whether {@code @PostFilter} will remove elements from the result in place. Each caller then gets a
 *     mutable collection of their own, even if the cached one is immutable, or is shared under {@code copy: false}.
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
        Object own = filtered && value != null && !Sharing.isReadOnce(value.getClass()) ? copy(value) : value;
        return optional ? Optional.ofNullable(own) : own;
    }

    private static Object copy(Object value) {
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
