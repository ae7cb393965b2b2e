package io.stampede.codec;

import java.io.IOException;
import java.io.ObjectOutput;
import java.io.ObjectOutputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Reads a private field of a serializable JDK class, with no JVM flag and no warning. It uses
 * {@code sun.reflect.ReflectionFactory}, which the JDK exports for serialization libraries.
 *
 * <p>Since JDK 24 the factory hands out a class's serializable fields. Older JDKs lack that method, so there the factory
 * opens the constructor of {@link MethodHandles.Lookup} instead. That constructor is no public API, which is why newer
 * JDKs do not rely on it.
 *
 * <p>A real {@link ObjectOutputStream} would not do. It calls {@code writeReplace} on a field's value before
 * {@code replaceObject} sees it, which runs the application's code and turns a {@code List.of} into something else.
 */
final class SerialFields {

    /** Reads one field of the objects of one class. */
    interface Getter {
        @Nullable
        Object get(Object owner);
    }

    private static final MethodType OBJECT_TO_OBJECT = MethodType.methodType(Object.class, Object.class);

    private SerialFields() {}

    static Getter getter(Class<?> declaringClass, String field) {
        return orFail(() -> Runtime.version().feature() >= 24
                ? throughDefaultWriteObject(declaringClass, field)
                : throughLookup(declaringClass, field));
    }

    /** Calls the class's {@code writeReplace}, which returns the object that Java serialization would write for it. */
    static Getter replacement(Class<?> type) {
        return orFail(() -> calling((MethodHandle) askFactory("writeReplaceForSerialization", type)));
    }

    private static Getter throughDefaultWriteObject(Class<?> type, String field) throws ReflectiveOperationException {
        MethodHandle write = ((MethodHandle) askFactory("defaultWriteObjectForSerialization", type))
                .asType(MethodType.methodType(void.class, Object.class, ObjectOutputStream.class));
        return owner -> SerialFields.<@Nullable Object>orFail(() -> {
            OneField stream = new OneField(field);
            write.invokeExact(owner, (ObjectOutputStream) stream);
            return stream.value;
        });
    }

    private static Getter throughLookup(Class<?> type, String field) throws ReflectiveOperationException {
        Constructor<?> constructor = (Constructor<?>) askFactory(
                "newConstructorForSerialization",
                MethodHandles.Lookup.class,
                MethodHandles.Lookup.class.getDeclaredConstructor(Class.class));
        MethodHandles.Lookup lookup = (MethodHandles.Lookup) constructor.newInstance(type);
        return calling(lookup.unreflectGetter(type.getDeclaredField(field)));
    }

    private static Getter calling(MethodHandle method) {
        MethodHandle erased = method.asType(OBJECT_TO_OBJECT);
        return owner -> SerialFields.<@Nullable Object>orFail(() -> (Object) erased.invokeExact(owner));
    }

    /** The factory is called by reflection, because the library is compiled for a JDK that lacks one of the methods. */
    private static Object askFactory(String method, Object... arguments) throws ReflectiveOperationException {
        Class<?> factory = Class.forName("sun.reflect.ReflectionFactory");
        Class<?>[] types = Arrays.stream(arguments).map(Object::getClass).toArray(Class<?>[]::new);
        Object instance = factory.getMethod("getReflectionFactory").invoke(null);
        return Objects.requireNonNull(factory.getMethod(method, types).invoke(instance, arguments), method);
    }

    private interface Access<T extends @Nullable Object> {
        T run() throws Throwable;
    }

    private static <T extends @Nullable Object> T orFail(Access<T> access) {
        try {
            return access.run();
        } catch (Error e) {
            throw e;
        } catch (Throwable e) {
            throw new UnsupportedValueException("this JDK does not let the fields of its collections be read", e);
        }
    }

    /** A stream that writes nothing. It is offered all the fields of an object, and keeps the value of one. */
    private static final class OneField extends ObjectOutputStream {

        private final String wanted;
        private @Nullable Object value;

        OneField(String wanted) throws IOException {
            this.wanted = wanted;
        }

        @Override
        public void writeFields() {}

        @Override
        public PutField putFields() {
            return new PutField() {
                @Override
                public void put(String name, @Nullable Object offered) {
                    if (name.equals(wanted)) {
                        value = offered;
                    }
                }

                @Override
                public void put(String name, boolean offered) {
                    put(name, (Object) offered);
                }

                @Override
                public void put(String name, byte offered) {
                    put(name, (Object) offered);
                }

                @Override
                public void put(String name, char offered) {
                    put(name, (Object) offered);
                }

                @Override
                public void put(String name, short offered) {
                    put(name, (Object) offered);
                }

                @Override
                public void put(String name, int offered) {
                    put(name, (Object) offered);
                }

                @Override
                public void put(String name, long offered) {
                    put(name, (Object) offered);
                }

                @Override
                public void put(String name, float offered) {
                    put(name, (Object) offered);
                }

                @Override
                public void put(String name, double offered) {
                    put(name, (Object) offered);
                }

                @Override
                @SuppressWarnings({"deprecation", "removal"}) // abstract, and never called
                public void write(ObjectOutput out) {}
            };
        }
    }
}
