package jolli.core;

import java.util.LinkedHashMap;

/** A method's name, its params, and the type of its result. Protocol has one for each method. */
abstract class Request<R> {

  final String method;
  final Class<R> result;
  final Values params = new Values();

  static class Values extends LinkedHashMap<String, Object> {}

  Request(String method, Class<R> result) {
    this.method = method;
    this.result = result;
  }

  void put(String key, Object value) {
    params.put(key, value);
  }
}
