package io.stampede.objects.model;

/**
 * Distinct objects that nothing but this array refers to, such as the masters of a snapshot. A walk cannot meet one of
 * them twice, so it need not remember them, and none is a bean.
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
public record Owned(Object[] objects) {}
