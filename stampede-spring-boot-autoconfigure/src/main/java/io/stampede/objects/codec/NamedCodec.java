package io.stampede.objects.codec;

/** The codec of a class that is not built in. The bytes refer to that class through the {@link ClassTable}. */
interface NamedCodec extends TypeCodec {

    Class<?> type();
}
