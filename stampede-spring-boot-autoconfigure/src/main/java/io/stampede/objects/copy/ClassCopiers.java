package io.stampede.objects.copy;

import io.stampede.objects.model.ClassInfo;
import io.stampede.objects.model.JdkContainer;
import io.stampede.objects.model.SerialForm;
import io.stampede.objects.model.Sharing;
import java.io.Externalizable;
import java.io.Serializable;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.lang.reflect.Type;
import java.util.Comparator;
import java.util.EventObject;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Chooses the way to copy each class, and remembers it. It is safe for use by many threads. */
final class ClassCopiers {

    private final ClassValue<Optional<ClassCopier>> known =
            ClassInfo.perClass(type -> Optional.ofNullable(choose(type)));
    private final Predicate<Field> skipped;

    ClassCopiers(Predicate<Field> skipped) {
        this.skipped = skipped;
    }

    /** The copier of the object, or null if some of its state is out of reach. */
    @Nullable
    ClassCopier of(Object object) {
        ClassCopier copier = ofClass(object.getClass());
        return copier == null ? null : copier.forObject(object);
    }

    @Nullable
    ClassCopier ofClass(Class<?> type) {
        return known.get(type).orElse(null);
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
        JdkContainer container = JdkContainer.of(type);
        ClassCopier known = container == null ? null : ContainerCopiers.of(container);
        if (known != null || Sharing.of(type) == Sharing.OPAQUE) {
            return known;
        }
        return switch (ClassInfo.of(type).kind()) {
            case ARRAY -> ContainerCopiers.ARRAY;
            case PROXY -> ofProxy(type.getClassLoader(), type.getInterfaces());
            case INCOMPLETE -> null;
            case CLOSED -> ofClosed(type);
            case LAMBDA, RECORD -> new ConstructorCopier(type, skipped);
            case OBJECT -> ofObject(type);
        };
    }

    private static ClassCopier ofProxy(ClassLoader loader, Class<?>[] interfaces) {
        return new BuiltCopier(
                proxy -> BuiltCopier.only(Proxy.getInvocationHandler(proxy)),
                parts -> Proxy.newProxyInstance(loader, interfaces, (InvocationHandler) BuiltCopier.first(parts)),
                BuiltCopier.Trait.UNCHANGEABLE);
    }

    private @Nullable ClassCopier ofObject(Class<?> type) {
        Class<?> base = type;
        while (!ClassInfo.isClosed(base)) {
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
        if (!ClassInfo.hasElements(type)) {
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
        return copier != null ? copier : ContainerCopiers.ofView(type);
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
        return ClassInfo.of(type).fields().stream()
                .allMatch(field -> ClassInfo.isFinal(field)
                        && (restorable ? Sharing.isPlainValue(field.getType()) : field.getType() != Object.class));
    }

    /** The transient fields of the JDK's abstract collections only support iteration and views. */
    private static boolean isStateless(Class<?> base) {
        return ClassInfo.of(base).fields().stream()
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
