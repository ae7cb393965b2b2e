package io.stampede.key;

import java.lang.reflect.Field;
import org.hibernate.Hibernate;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.proxy.HibernateProxy;
import org.hibernate.proxy.LazyInitializer;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * What is known, without fetching it, of an entity or a collection that Hibernate has not fetched.
 *
 * @param entity the entity's class, or null for a collection
 * @param name the name of that class, or the collection's role
 * @param id the id of the entity, or of the collection's owner
 */
record Unfetched(
        @Nullable Class<?> entity, String name, @Nullable Object id) {

    private static final boolean HIBERNATE =
            ClassUtils.isPresent("org.hibernate.Hibernate", Unfetched.class.getClassLoader());

    /** An {@code Unfetched} for what is not fetched, the entity behind a fetched proxy, and otherwise the value. */
    static Object unwrap(Object value) {
        return HIBERNATE ? WithHibernate.unwrap(value) : value;
    }

    /** This class is loaded only if Hibernate is present. */
    private static final class WithHibernate {

        static Object unwrap(Object value) {
            if (value instanceof HibernateProxy proxy) {
                LazyInitializer lazy = proxy.getHibernateLazyInitializer();
                return lazy.isUninitialized()
                        ? reference(lazy.getPersistentClass(), lazy.getInternalIdentifier())
                        : lazy.getImplementation();
            }
            if (Hibernate.isInitialized(value)) {
                return value;
            }
            if (value instanceof PersistentCollection<?> collection) {
                if (collection.hasQueuedOperations() || collection.getKey() == null) {
                    throw new UnusableKeyException("an unfetched collection that has been changed");
                }
                return new Unfetched(null, String.valueOf(collection.getRole()), collection.getKey());
            }
            // With bytecode enhancement, a reference is an instance of the entity's own class that has only its id.
            EntityType type = EntityType.of(value.getClass());
            Field id = type == null ? null : type.id();
            return reference(value.getClass(), id == null ? null : ReflectionUtils.getField(id, value));
        }

        private static Unfetched reference(Class<?> type, @Nullable Object id) {
            if (id == null || EntityType.of(type) == null) {
                throw new UnusableKeyException("a lazy " + type.getName());
            }
            return new Unfetched(type, type.getName(), id);
        }
    }
}
