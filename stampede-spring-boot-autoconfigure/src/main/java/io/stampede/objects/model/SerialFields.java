package io.stampede.objects.model;

import java.io.ObjectStreamClass;
import java.io.ObjectStreamField;
import java.io.Serializable;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Reads and sets the serializable fields that one class declares, with no JVM flag and no warning. It uses
 * {@code sun.reflect.ReflectionFactory}, which the JDK exports for serialization libraries.
 *
 * <p>Since JDK 24 the factory has methods for exactly this. Older JDKs lack them, so there the factory opens the
 * constructor of {@link MethodHandles.Lookup}. That is no public API, which is why newer JDKs do not rely on it.
 */
abstract class SerialFields {

    private static final ClassValue<SerialFields> OF_CLASS = ClassInfo.perClass(type -> {
        Instantiator.requireModule();
        return Runtime.version().feature() >= 24 ? new ThroughFactory(type) : new ThroughDescriptor(type);
    });

    final ObjectStreamClass descriptor;
    final ObjectStreamField[] fields;

    private SerialFields(Class<?> type) {
        descriptor = ObjectStreamClass.lookup(type);
        fields = descriptor.getFields();
    }

    static SerialFields of(Class<?> type) {
        return OF_CLASS.get(type);
    }

    /** Reads one field, or is null if the field is no part of a serialized form that this JVM hands out. */
    static @Nullable Function<Object, @Nullable Object> reader(Field field) {
        if (!Serializable.class.isAssignableFrom(field.getDeclaringClass())
                || Modifier.isTransient(field.getModifiers())) {
            return null;
        }
        try {
            return of(field.getDeclaringClass()).readerOf(field);
        } catch (RuntimeException | LinkageError e) {
            return null;
        }
    }

    abstract Function<Object, @Nullable Object> readerOf(Field field);

    /** The values in the order of {@link #fields}, with primitives in boxes. */
    abstract @Nullable Object[] get(Object owner) throws Throwable;

    abstract void set(Object owner, @Nullable Object[] values) throws Throwable;

    int indexOf(String name) {
        for (int i = 0; i < fields.length; i++) {
            if (fields[i].getName().equals(name)) {
                return i;
            }
        }
        throw new IllegalArgumentException(descriptor.getName() + " has no serializable field " + name);
    }

    /** The factory is called by reflection, because the library is compiled for a JDK that lacks some of its methods. */
    static @Nullable Object askFactory(String method, Object... arguments) {
        Instantiator.requireModule();
        return Calls.<@Nullable Object>unchecked(() -> {
            Class<?> factory = Class.forName("sun.reflect.ReflectionFactory");
            Class<?>[] types = Arrays.stream(arguments).map(Object::getClass).toArray(Class<?>[]::new);
            return factory.getMethod(method, types)
                    .invoke(factory.getMethod("getReflectionFactory").invoke(null), arguments);
        });
    }

    private static final class ThroughFactory extends SerialFields {

        private final @Nullable MethodHandle write;
        private final @Nullable MethodHandle read;

        ThroughFactory(Class<?> type) {
            super(type);
            write = (MethodHandle) askFactory("defaultWriteObjectForSerialization", type);
            read = (MethodHandle) askFactory("defaultReadObjectForSerialization", type);
        }

        @Override
        Function<Object, @Nullable Object> readerOf(Field field) {
            int index = indexOf(field.getName());
            Objects.requireNonNull(write, descriptor.getName());
            return owner -> Calls.unchecked(() -> get(owner))[index];
        }

        @Override
        @Nullable
        Object[] get(Object owner) throws Throwable {
            RecordingStream recorder = new RecordingStream(owner);
            if (fields.length > 0) {
                recorder.record(this, Objects.requireNonNull(write, descriptor.getName()));
            }
            return recorder.items();
        }

        @Override
        void set(Object owner, @Nullable Object[] values) throws Throwable {
            if (fields.length > 0) {
                new PlaybackStream(owner, values).play(this, Objects.requireNonNull(read, descriptor.getName()));
            }
        }
    }

    private static final class ThroughDescriptor extends SerialFields {

        private static final MethodHandles.Lookup LOOKUP = lookupIn(ObjectStreamClass.class);
        private static final MethodHandle GET_PRIMITIVES = find("getPrimFieldValues", byte[].class);
        private static final MethodHandle SET_PRIMITIVES = find("setPrimFieldValues", byte[].class);
        private static final MethodHandle GET_OBJECTS = find("getObjFieldValues", Object[].class);
        private static final MethodHandle SET_OBJECTS = find("setObjFieldValues", Object[].class);

        /** The primitive fields come first. */
        private final int primitives;

        ThroughDescriptor(Class<?> type) {
            super(type);
            primitives = (int)
                    Arrays.stream(fields).filter(ObjectStreamField::isPrimitive).count();
        }

        private static MethodHandles.Lookup lookupIn(Class<?> type) {
            return Calls.unchecked(() -> {
                Constructor<?> constructor = (Constructor<?>) Objects.requireNonNull(askFactory(
                        "newConstructorForSerialization",
                        MethodHandles.Lookup.class,
                        MethodHandles.Lookup.class.getDeclaredConstructor(Class.class)));
                return (MethodHandles.Lookup) constructor.newInstance(type);
            });
        }

        @Override
        Function<Object, @Nullable Object> readerOf(Field field) {
            MethodHandle getter = Calls.unchecked(() -> lookupIn(field.getDeclaringClass())
                    .unreflectGetter(field)
                    .asType(MethodType.methodType(Object.class, Object.class)));
            return owner -> Calls.<@Nullable Object>unchecked(() -> (Object) getter.invokeExact(owner));
        }

        private static MethodHandle find(String name, Class<?> values) {
            return Calls.unchecked(() -> LOOKUP.findVirtual(
                    ObjectStreamClass.class, name, MethodType.methodType(void.class, Object.class, values)));
        }

        @Override
        @Nullable
        Object[] get(Object owner) throws Throwable {
            ByteBuffer bytes = ByteBuffer.allocate(Long.BYTES * primitives);
            Object[] objects = new Object[fields.length - primitives];
            GET_PRIMITIVES.invokeExact(descriptor, owner, bytes.array());
            GET_OBJECTS.invokeExact(descriptor, owner, objects);
            @Nullable Object[] values = new Object[fields.length];
            for (int i = 0; i < primitives; i++) {
                values[i] = switch (fields[i].getTypeCode()) {
                    case 'Z' -> bytes.get() != 0;
                    case 'B' -> bytes.get();
                    case 'C' -> bytes.getChar();
                    case 'S' -> bytes.getShort();
                    case 'I' -> bytes.getInt();
                    case 'J' -> bytes.getLong();
                    case 'F' -> bytes.getFloat();
                    default -> bytes.getDouble();
                };
            }
            System.arraycopy(objects, 0, values, primitives, objects.length);
            return values;
        }

        @Override
        void set(Object owner, @Nullable Object[] values) throws Throwable {
            ByteBuffer bytes = ByteBuffer.allocate(Long.BYTES * primitives);
            for (int i = 0; i < primitives; i++) {
                Object value = Objects.requireNonNull(values[i]);
                switch (fields[i].getTypeCode()) {
                    case 'Z' -> bytes.put((byte) ((boolean) value ? 1 : 0));
                    case 'B' -> bytes.put((byte) value);
                    case 'C' -> bytes.putChar((char) value);
                    case 'S' -> bytes.putShort((short) value);
                    case 'I' -> bytes.putInt((int) value);
                    case 'J' -> bytes.putLong((long) value);
                    case 'F' -> bytes.putFloat((float) value);
                    default -> bytes.putDouble((double) value);
                }
            }
            SET_PRIMITIVES.invokeExact(descriptor, owner, bytes.array());
            SET_OBJECTS.invokeExact(descriptor, owner, Arrays.copyOfRange(values, primitives, fields.length));
        }
    }
}
