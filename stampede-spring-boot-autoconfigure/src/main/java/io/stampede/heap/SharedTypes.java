package io.stampede.heap;

import java.lang.reflect.Field;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.stereotype.Component;

/**
 * Tells which objects belong to the whole application, and not to a value that refers to them. Evicting the value would
 * not free them, and following one could lead through the whole heap.
 */
final class SharedTypes {

    /** These are names because several of the libraries are optional. Subtypes are shared too. */
    private static final Set<String> SUPERTYPES = Set.of(
            "java.lang.AutoCloseable",
            "java.lang.Boolean",
            "java.lang.ClassLoader",
            "java.lang.Enum",
            "java.lang.Module",
            "java.lang.Thread",
            "java.lang.ThreadGroup",
            "java.lang.ThreadLocal",
            "java.lang.reflect.AnnotatedElement",
            "java.nio.charset.Charset",
            "java.security.Provider",
            "java.time.ZoneId",
            "java.util.Currency",
            "java.util.Locale",
            "java.util.concurrent.Executor",
            "javax.sql.DataSource",
            "com.fasterxml.jackson.core.TreeCodec",
            "tools.jackson.core.TreeCodec",
            "com.google.protobuf.Descriptors$GenericDescriptor",
            "org.apache.commons.logging.Log",
            "org.slf4j.Logger",
            "org.springframework.aop.SpringProxy",
            "org.springframework.beans.factory.Aware",
            "org.springframework.beans.factory.BeanFactory",
            "org.springframework.beans.factory.InitializingBean",
            "org.springframework.core.convert.ConversionService",
            "org.springframework.core.env.PropertyResolver",
            "org.springframework.web.client.RestClient",
            "org.springframework.web.client.RestOperations",
            "org.springframework.web.reactive.function.client.WebClient",
            "io.stampede.codec.Codec",
            "io.stampede.codec.TypeCodec",
            "io.stampede.copy.ClassCopier",
            "io.stampede.copy.ValueCopier",
            "io.stampede.jpa.Fetcher",
            "io.stampede.redis.store.ValueEncoder");

    /** These hold a query's results, although they are Spring's proxies or Hibernate's classes. */
    private static final Set<String> DATA = Set.of(
            "jakarta.persistence.Tuple",
            "org.hibernate.collection.spi.PersistentCollection",
            "org.hibernate.proxy.LazyInitializer",
            "org.springframework.data.projection.TargetAware");

    private SharedTypes() {}

    static boolean includes(Class<?> type) {
        Set<String> names = new HashSet<>();
        addSupertypes(type, names);
        if (names.stream().anyMatch(DATA::contains)) {
            return false;
        }
        return names.stream().anyMatch(SUPERTYPES::contains)
                || type.getName().startsWith("org.hibernate.")
                || MergedAnnotations.from(type, MergedAnnotations.SearchStrategy.SUPERCLASS)
                        .isPresent(Component.class);
    }

    /** The JDK keeps one box for each small number. */
    static boolean isCachedBox(Object object) {
        if (object instanceof Integer || object instanceof Long) {
            long number = ((Number) object).longValue();
            return number == (byte) number;
        }
        return false;
    }

    /** Hibernate's bytecode enhancement links each entity to the others of its session. */
    static boolean leadsToOtherEntities(Field field) {
        return field.getName().startsWith("$$_hibernate_") && field.getName().endsWith("ManagedEntity");
    }

    private static void addSupertypes(Class<?> type, Set<String> names) {
        if (names.add(type.getName())) {
            Stream.concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()))
                    .forEach(supertype -> addSupertypes(supertype, names));
        }
    }
}
