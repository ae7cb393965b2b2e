package io.stampede.objects.inspect;

import io.stampede.objects.model.ClassInfo;
import io.stampede.objects.model.JdkContainer;
import io.stampede.objects.model.LazyObjects;
import io.stampede.objects.model.Parts;
import io.stampede.objects.model.Views;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Looks through the objects that only stand for another, such as an {@code Optional} or a proxy. It fetches nothing. */
final class Wrappers {

    /** An {@code AtomicReference} could hold itself. */
    private static final int MOST_LAYERS = 8;

    /** The methods that give a query's row. The types are names because their libraries are optional. */
    private static final Map<String, String> ROWS = Map.of(
            "org.springframework.data.projection.TargetAware", "getTarget", "jakarta.persistence.Tuple", "toArray");

    private static final ClassValue<Function<Object, @Nullable Object>> OPENERS =
            ClassInfo.perClass(Wrappers::openerOf);

    private Wrappers() {}

    static @Nullable Object contentOf(@Nullable Object object) {
        Object content = object;
        for (int i = 0; i < MOST_LAYERS && content != null; i++) {
            Object fetched = LazyObjects.unwrap(content);
            Object inner = OPENERS.get(fetched.getClass()).apply(fetched);
            if (inner == content) {
                break;
            }
            content = inner;
        }
        return content;
    }

    private static Function<Object, @Nullable Object> openerOf(Class<?> type) {
        if (JdkContainer.of(type) != null && !ClassInfo.hasElements(type)) {
            return holder -> Arrays.stream(Parts.of(holder))
                    .filter(Objects::nonNull)
                    .findAny()
                    .orElse(null);
        }
        if (type == AtomicReference.class) {
            return reference -> ((AtomicReference<?>) reference).get();
        }
        if (Map.Entry.class.isAssignableFrom(type) && ClassInfo.isClosed(type)) {
            return Parts::of;
        }
        if (LazyObjects.isCollection(type) && ClassInfo.hasElements(type)) {
            return lazy -> lazy instanceof Map<?, ?> map ? new HashMap<>(map) : Parts.of(lazy);
        }
        for (Class<?> implemented : ClassUtils.getAllInterfacesForClassAsSet(type)) {
            if (ROWS.containsKey(implemented.getName())) {
                Method row = ClassUtils.getMethod(implemented, ROWS.get(implemented.getName()));
                return wrapper -> ReflectionUtils.invokeMethod(row, wrapper);
            }
        }
        // A wrapper may hide a lazy collection, which iterating the wrapper would fetch.
        return type.getNestHost() == Collections.class ? Wrappers::backingOf : object -> object;
    }

    private static Object backingOf(Object view) {
        Object backing = Views.backingOf(view);
        return backing == null || (view instanceof Set<?> && backing instanceof Map<?, ?>) ? view : backing;
    }
}
