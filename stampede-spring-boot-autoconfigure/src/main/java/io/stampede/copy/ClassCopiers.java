package io.stampede.copy;

import io.stampede.copy.serial.SerialForm;
import io.stampede.model.Sharing;
import io.stampede.model.Types;
import java.io.Externalizable;
import java.io.Serializable;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.lang.reflect.Type;
import java.util.Collection;
import java.util.Comparator;
import java.util.EventObject;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Chooses the way to copy each class, and remembers it. It is safe for use by many threads. */
final class ClassCopiers {

    private final Map<Class<?>, Optional<ClassCopier>> known = new ConcurrentHashMap<>();
    private final Predicate<Field> skipped;

    ClassCopiers(Predicate<Field> skipped) {
        this.skipped = skipped;
    }

    /** The copier of the object, or null if some of its state is out of reach. */
    @Nullable
    ClassCopier of(Object object) {
        Optional<ClassCopier> copier = known.get(object.getClass());
        if (copier == null) {
            // Not computeIfAbsent, which would run the application's rules under a lock.
            Optional<ClassCopier> chosen = Optional.ofNullable(choose(object.getClass()));
            copier = Objects.requireNonNullElse(known.putIfAbsent(object.getClass(), chosen), chosen);
        }
        return copier.isPresent() ? copier.get().forObject(object) : null;
    }

    /** A copier that lets a library's hash table lay itself out anew, or null if its class has no way to do that. */
    static @Nullable ClassCopier rehashing(Class<?> type) {
        ClassCopier standIn = SerialCopier.throughStandIn(type);
        if (standIn != null || SerialForm.method("readObject", type) == null) {
            return standIn;
        }
        return new SerialCopier(new FieldCopier(type, field -> true), new SerialForm(type));
    }

    private @Nullable ClassCopier choose(Class<?> type) {
        if (type.isArray()) {
            return ContainerCopiers.ARRAY;
        }
        if (Proxy.isProxyClass(type)) {
            Class<?>[] interfaces = type.getInterfaces();
            return new BuiltCopier(
                    proxy -> BuiltCopier.only(Proxy.getInvocationHandler(proxy)),
                    parts -> Proxy.newProxyInstance(
                            type.getClassLoader(), interfaces, (InvocationHandler) BuiltCopier.first(parts)),
                    BuiltCopier.Trait.UNCHANGEABLE);
        }
        if (Types.isClosed(type)) {
            return ofClosed(type);
        }
        if (type.isRecord() || type.isHidden()) {
            return new ConstructorCopier(type, skipped);
        }
        Class<?> base = type;
        while (!Types.isClosed(base)) {
            base = base.getSuperclass();
        }
        FieldCopier fields = new FieldCopier(type, skipped);
        if (isStateless(base)) {
            return fields;
        }
        return isRestorable(base) ? new SerialCopier(fields, new SerialForm(base)) : null;
    }

    private @Nullable ClassCopier ofClosed(Class<?> type) {
        ClassCopier copier = JdkCopiers.of(type);
        if (copier != null) {
            return copier;
        }
        boolean container = Collection.class.isAssignableFrom(type)
                || Map.class.isAssignableFrom(type)
                || Map.Entry.class.isAssignableFrom(type);
        if (!container) {
            if (type.isHidden() || isImmutable(type)) {
                return JdkCopiers.UNCHANGING;
            }
            copier = JdkCopiers.throughClone(type);
        }
        if (copier == null) {
            copier = SerialCopier.throughStandIn(type);
        }
        if (copier == null && isRestorable(type)) {
            copier = new SerialCopier(new FieldCopier(type, skipped), new SerialForm(type));
        }
        return copier != null ? copier : JdkCopiers.ofView(type);
    }

    /**
     * Whether a closed class keeps the same state for life, and that state is not the application's. A field declared
     * as {@code Object} or as a type variable may hold anything, such as the body of an {@code HttpResponse}.
     */
    private static boolean isImmutable(Class<?> type) {
        if (Comparator.class.isAssignableFrom(type) && !Cloneable.class.isAssignableFrom(type)) {
            return true;
        }
        if (Type.class.isAssignableFrom(type)) {
            return true;
        }
        boolean restorable = isRestorable(type);
        return Types.fields(type)
                .allMatch(field -> Types.isFinal(field)
                        && (restorable ? Sharing.isPlainValue(field.getType()) : field.getType() != Object.class));
    }

    /** The transient fields of the JDK's abstract collections only support iteration and views. */
    private static boolean isStateless(Class<?> base) {
        return Types.fields(base)
                .allMatch(field -> Modifier.isTransient(field.getModifiers())
                        && Modifier.isAbstract(field.getDeclaringClass().getModifiers())
                        && field.getDeclaringClass().getName().startsWith("java.util.Abstract"));
    }

    /** Whether serialization keeps all of the class's state. An event would lose its source. */
    private static boolean isRestorable(Class<?> type) {
        if (!Serializable.class.isAssignableFrom(type)
                || Externalizable.class.isAssignableFrom(type)
                || EventObject.class.isAssignableFrom(type)
                || type.isRecord()) {
            return false;
        }
        Class<?> base = type;
        while (Serializable.class.isAssignableFrom(base)) {
            base = base.getSuperclass();
        }
        // A class such as StringBuilder writes the state of a superclass that is not serializable by itself.
        return isStateless(base) || SerialForm.method("readObject", type) != null;
    }
}
