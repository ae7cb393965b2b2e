package io.stampede.codec;

import java.lang.reflect.Field;
import java.util.List;
import org.hibernate.Hibernate;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.PersistentAttributeInterceptable;
import org.hibernate.proxy.HibernateProxy;
import org.hibernate.proxy.LazyInitializer;
import org.springframework.util.ClassUtils;

/** Tells what Hibernate has fetched, without making it fetch more. Works with Hibernate absent. */
final class Entities {

    private static final boolean HIBERNATE =
            ClassUtils.isPresent("org.hibernate.proxy.HibernateProxy", Entities.class.getClassLoader());

    private Entities() {}

    /** The value, or the entity behind a proxy. Refuses a proxy or collection that is not fetched. */
    static Object fetched(Object value) {
        return HIBERNATE ? WithHibernate.fetched(value) : value;
    }

    /** Refuses an enhanced entity with a lazy attribute whose field is null only because it is not fetched. */
    static void requireAttributesFetched(Object entity, List<StoredField> storedFields) {
        if (HIBERNATE) {
            WithHibernate.requireAttributesFetched(entity, storedFields);
        }
    }

    /** Whether Hibernate's bytecode enhancement added the field, to tie an entity to its session. */
    static boolean isBookkeeping(Field field) {
        return HIBERNATE && field.getName().startsWith("$$_hibernate_");
    }

    static boolean isCollection(Class<?> type) {
        return HIBERNATE && type.getName().startsWith("org.hibernate.collection.");
    }

    private static UnsupportedValueException unfetched(String what) {
        return new UnsupportedValueException(
                "a lazy " + what + " is not fetched. Fetch it in the method, or return a DTO");
    }

    /** Loaded only if Hibernate is present. */
    private static final class WithHibernate {

        static Object fetched(Object value) {
            if (value instanceof HibernateProxy proxy) {
                LazyInitializer target = proxy.getHibernateLazyInitializer();
                if (target.isUninitialized()) {
                    throw unfetched("reference to " + target.getEntityName());
                }
                return target.getImplementation();
            }
            if (value instanceof PersistentCollection<?> collection && !collection.wasInitialized()) {
                throw unfetched("collection (" + collection.getRole() + ")");
            }
            return value;
        }

        static void requireAttributesFetched(Object entity, List<StoredField> storedFields) {
            if (!(entity instanceof PersistentAttributeInterceptable)) {
                return;
            }
            if (!Hibernate.isInitialized(entity)) {
                throw unfetched("reference to " + entity.getClass().getName());
            }
            for (StoredField stored : storedFields) {
                if (!Hibernate.isPropertyInitialized(entity, stored.field().getName())) {
                    throw unfetched("attribute").at(stored.field());
                }
            }
        }
    }
}
