package io.stampede.objects.model;

import java.lang.reflect.Field;
import java.util.Set;
import org.hibernate.Hibernate;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.PersistentAttributeInterceptable;
import org.hibernate.proxy.HibernateProxy;
import org.hibernate.proxy.LazyInitializer;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** Tells what Hibernate has fetched, without making it fetch more. Works with Hibernate absent. */
public final class LazyObjects {

    /**
     * What is known of an entity or a collection that is not fetched.
     *
     * @param entity the entity's class, or null for a collection
     * @param name the name of that class, or the collection's role
     * @param id the id of the entity, or of the collection's owner. It is null for a collection that has been changed,
     *     and for a bytecode-enhanced entity, which has its id in its own field.
     */
    public record Unfetched(
            @Nullable Class<?> entity,
            String name,
            @Nullable Object id) {}

    private static final boolean HIBERNATE =
            ClassUtils.isPresent("org.hibernate.proxy.HibernateProxy", LazyObjects.class.getClassLoader());

    private LazyObjects() {}

    /** An {@link Unfetched} for what is not fetched, the entity behind a fetched proxy, and otherwise the object. */
    public static Object unwrap(Object object) {
        // The JDK's core classes have no loader, which is far quicker to see than that they lack three interfaces.
        return HIBERNATE && object.getClass().getClassLoader() != null ? WithHibernate.unwrap(object) : object;
    }

    /** Whether the field of an enhanced entity is null only because it is not fetched. */
    public static boolean isUnfetched(Object entity, Field field) {
        return HIBERNATE && WithHibernate.isUnfetched(entity, field);
    }

    /** Whether Hibernate's bytecode enhancement added the field, to tie an entity to its session. */
    public static boolean isBookkeeping(Field field) {
        return field.getName().startsWith("$$_hibernate_");
    }

    /** Whether the class is one of Hibernate's collections, or a view of one. */
    public static boolean isCollection(Class<?> type) {
        return Supertypes.match(type, Set.of("org.hibernate.collection.spi.PersistentCollection"))
                || type.getName().startsWith("org.hibernate.collection.");
    }

    /** Loaded only if Hibernate is present. */
    private static final class WithHibernate {

        static Object unwrap(Object object) {
            if (object instanceof HibernateProxy proxy) {
                LazyInitializer lazy = proxy.getHibernateLazyInitializer();
                return lazy.isUninitialized()
                        ? reference(lazy.getPersistentClass(), lazy.getInternalIdentifier())
                        : lazy.getImplementation();
            }
            if (object instanceof PersistentCollection<?> collection && !collection.wasInitialized()) {
                Object owner = collection.hasQueuedOperations() ? null : collection.getKey();
                return new Unfetched(null, String.valueOf(collection.getRole()), owner);
            }
            return object instanceof PersistentAttributeInterceptable && !Hibernate.isInitialized(object)
                    ? reference(object.getClass(), null)
                    : object;
        }

        static boolean isUnfetched(Object entity, Field field) {
            return entity instanceof PersistentAttributeInterceptable
                    && !Hibernate.isPropertyInitialized(entity, field.getName());
        }

        private static Unfetched reference(Class<?> type, @Nullable Object id) {
            return new Unfetched(type, type.getName(), id);
        }
    }
}
