package io.stampede.codec;

/** The form of a class that is not built in: the bytes refer to it through the {@link ClassTable}. */
interface NamedCodec extends TypeCodec {

    Class<?> type();
}
