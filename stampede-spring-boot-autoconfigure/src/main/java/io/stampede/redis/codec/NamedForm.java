package io.stampede.redis.codec;

/** The form of a class that is not built in: the bytes refer to it through the {@link ClassTable}. */
interface NamedForm extends Form {

    Class<?> type();
}
