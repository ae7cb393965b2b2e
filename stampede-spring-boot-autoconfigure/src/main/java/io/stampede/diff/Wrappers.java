package io.stampede.diff;

import io.stampede.codec.JdkFields;
import io.stampede.model.Types;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.hibernate.Hibernate;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.proxy.HibernateProxy;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Looks through the objects that only stand for another, such as an {@code Optional} or a proxy. It fetches nothing. */
final class Wrappers {

    /** A lazy relation that is not fetched. The id is that of a referenced entity, if it is a plain value. */
    record Unfetched(@Nullable Object id) {}

    /** An {@code AtomicReference} could hold itself. */
    private static final int MOST_LAYERS = 8;

    private static final boolean HIBERNATE =
            ClassUtils.isPresent("org.hibernate.proxy.HibernateProxy", Wrappers.class.getClassLoader());

    /** The methods that give a query's row. The types are names because their libraries are optional. */
    private static final Map<String, String> ROWS = Map.of(
            "org.springframework.data.projection.TargetAware", "getTarget", "jakarta.persistence.Tuple", "toArray");

    private static final ClassValue<Function<Object, @Nullable Object>> OPENERS = new ClassValue<>() {
        @Override
        protected Function<Object, @Nullable Object> computeValue(Class<?> type) {
            return openerOf(type);
        }
    };

    private Wrappers() {}

    static @Nullable Object contentOf(@Nullable Object object) {
        Object content = object;
        for (int i = 0; i < MOST_LAYERS && content != null; i++) {
            Object inner = OPENERS.get(content.getClass()).apply(content);
            if (inner == content) {
                break;
            }
            content = inner;
        }
        return content;
    }

    private static Function<Object, @Nullable Object> openerOf(Class<?> type) {
        if (type == Optional.class) {
            return optional -> ((Optional<?>) optional).orElse(null);
        }
        if (type == AtomicReference.class) {
            return reference -> ((AtomicReference<?>) reference).get();
        }
        if (Map.Entry.class.isAssignableFrom(type) && Types.isClosed(type)) {
            return entry -> Arrays.asList(((Map.Entry<?, ?>) entry).getKey(), ((Map.Entry<?, ?>) entry).getValue());
        }
        if (HIBERNATE && WithHibernate.isLazy(type)) {
            return WithHibernate::open;
        }
        for (Class<?> implemented : ClassUtils.getAllInterfacesForClassAsSet(type)) {
            if (ROWS.containsKey(implemented.getName())) {
                Method row = ClassUtils.getMethod(implemented, ROWS.get(implemented.getName()));
                return wrapper -> ReflectionUtils.invokeMethod(row, wrapper);
            }
        }
        return type.getNestHost() == Collections.class ? backingOf(type) : object -> object;
    }

    /** An unmodifiable or synchronized view may wrap a lazy collection, which iterating the view would fetch. */
    private static Function<Object, @Nullable Object> backingOf(Class<?> view) {
        return Types.fields(view)
                .filter(field -> field.getName().equals("c") || field.getName().equals("m"))
                .map(JdkFields::reader)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(object -> object);
    }

    /** Loaded only if Hibernate is present. */
    private static final class WithHibernate {

        static boolean isLazy(Class<?> type) {
            return HibernateProxy.class.isAssignableFrom(type) || PersistentCollection.class.isAssignableFrom(type);
        }

        static Object open(Object lazy) {
            if (lazy instanceof HibernateProxy proxy) {
                if (Hibernate.isInitialized(proxy)) {
                    return proxy.getHibernateLazyInitializer().getImplementation();
                }
                Object id = proxy.getHibernateLazyInitializer().getInternalIdentifier();
                return new Unfetched(Shape.of(id.getClass()).kind() == Shape.Kind.PLAIN ? id : null);
            }
            if (!((PersistentCollection<?>) lazy).wasInitialized()) {
                return new Unfetched(null);
            }
            return lazy instanceof Map<?, ?> map ? new HashMap<>(map) : ((Collection<?>) lazy).toArray();
        }
    }
}
