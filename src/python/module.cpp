// ratesynth._native, whose only caller is the package around it. Arrays cross by the buffer
// protocol, so one build serves every version of NumPy.
#include <pybind11/stl.h>

#include <deque>

#include "python/gather.hpp"
#include "python/interpreter.hpp"
#include "python/ones.hpp"
#include "ratesynth/flags/named_options.hpp"
#include "ratesynth/pipeline/generate.hpp"
#include "ratesynth/pipeline/load_model.hpp"
#include "ratesynth/store/hdf5_library.hpp"
#include "ratesynth/store/item_names.hpp"
#include "ratesynth/store/model_file.hpp"

namespace ratesynth::python {
namespace {

using namespace py::literals;
using flags::NamedOptions;
using pipeline::UserSource;
using SharedModel = std::shared_ptr<model::Model>;

/// Memory that NumPy views, and thereby keeps alive.
struct Array {
  std::shared_ptr<void> owner;
  void* data;
  size_t bytes;
};

template <class Values>
Array as_array(Values values) {
  // NumPy takes no null pointer.
  values.reserve(1);
  const auto owner = std::make_shared<Values>(std::move(values));
  return {owner, owner->data(), owner->size() * sizeof(typename Values::value_type)};
}

py::dict as_arrays(Columns columns, const std::vector<ColumnSpec>& specs) {
  py::dict named;
  for (const ColumnSpec& spec : specs) {
    named[as_text(spec.name)] =
        std::visit([](auto& values) { return as_array(std::move(values)); }, columns.column(spec));
  }
  return named;
}

/// Of a contiguous array that outlives the view, or of None.
template <class T>
std::span<const T> view_of(const py::handle& array) {
  if (array.is_none()) return {};
  const py::buffer_info memory = array.cast<py::buffer>().request();
  return {static_cast<const T*>(memory.ptr), static_cast<size_t>(memory.size)};
}

py::list as_list(const Vocabulary& texts) {
  py::list list;
  for (int64_t index = 0; index < texts.size(); ++index) list.append(as_text(texts[index]));
  return list;
}

/// From a `_tables.Column`. Its texts are copied to `dictionary`.
input::NamedColumn column_from(const py::handle& given, Vocabulary& dictionary) {
  const py::object texts = given.attr("texts");
  if (!texts.is_none()) {
    for (const py::handle text : texts) dictionary.push_back(text.cast<std::string>());
  }
  return {given.attr("name").cast<std::string>(),
          {.integers = view_of<int64_t>(given.attr("integers")),
           .reals = view_of<double>(given.attr("reals")),
           .texts = texts.is_none() ? nullptr : &dictionary,
           .is_null = view_of<uint8_t>(given.attr("is_null")),
           .list_offsets = view_of<int64_t>(given.attr("list_offsets")),
           .unit_ns = given.attr("unit_ns").cast<int64_t>(),
           .were_floats = given.attr("were_floats").cast<bool>()}};
}

/// A log's paths, and the tables in memory that take the place of files, by their options' names.
class Inputs {
 public:
  Inputs(std::vector<std::string> paths, const std::map<std::string, py::list>& tables)
      : paths_(std::move(paths)), viewed_(tables) {
    for (const auto& [name, table] : tables) {
      std::vector<input::NamedColumn>& columns = tables_[name];
      for (const py::handle column : table)
        columns.push_back(column_from(column, dictionaries_.emplace_back()));
    }
  }

  const std::string& name() const { return paths_.at(0); }
  void give_to(pipeline::Source& source) const {
    source.paths.assign(paths_.begin(), paths_.end());
    source.table = table("ratings");
    if (source.user_table) source.user_table->columns = table("user_table");
    if (source.item_table) source.item_table->columns = table("item_table");
  }
  /// A folder may be a dataset.
  bool may_use_hdf5() const { return std::filesystem::is_directory(name()); }

 private:
  const std::vector<input::NamedColumn>* table(const std::string& name) const {
    return tables_.contains(name) ? &tables_.at(name) : nullptr;
  }

  std::vector<std::string> paths_;
  /// The columns point into these two.
  std::map<std::string, py::list> viewed_;
  std::deque<Vocabulary> dictionaries_;
  std::map<std::string, std::vector<input::NamedColumn>> tables_;
};

SharedModel fit(const Inputs& inputs, const NamedOptions& options) {
  pipeline::FitRequest request = flags::fit_request(inputs.name(), options);
  inputs.give_to(request.source);
  const Unlocked unlocked(inputs.may_use_hdf5());
  PythonLog log;
  InterruptibleRank rank(log);
  return std::make_shared<model::Model>(pipeline::fit(rank, request, log));
}

void write_report(const Inputs& inputs, const NamedOptions& options) {
  PythonLog log;
  pipeline::EvaluateRequest request = flags::evaluate_request(inputs.name(), options, log);
  inputs.give_to(request.fit.source);
  const Unlocked unlocked(inputs.may_use_hdf5() || request.synthetic);
  InterruptibleRank rank(log);
  pipeline::evaluate_reference(rank, request, log);
}

SharedModel load(const std::string& path, bool may_warn) {
  const Unlocked unlocked(true);
  PythonLog log;
  SingleRank rank;
  return std::make_shared<model::Model>(may_warn ? pipeline::load_model(rank, path, log)
                                                 : store::read_model(path, pipeline::registry()));
}

/// Runs `work`, after whose failure HDF5 may hold a file that it cannot close.
template <class Work>
auto writing_hdf5(Work work) try {
  const Unlocked unlocked(true);
  return work();
} catch (const Error& error) {
  if (error.concerned_option().empty()) store::skip_hdf5_cleanup();
  throw;
}

void save(const model::Model& model, const std::string& path, bool overwrite) {
  {
    const Unlocked unlocked(true);
    store::check_model_target(path, overwrite);
  }
  writing_hdf5([&] { store::write_model(path, model, overwrite); });
}

/// The forecast of a dry run, or else whether the dataset is complete.
std::variant<bool, std::string> write_folder(const model::Model& model, const NamedOptions& options,
                                             bool is_dry_run) {
  const pipeline::DatasetRequest request = flags::generate_request(options);
  PythonLog log;
  InterruptibleRank rank(log);
  return writing_hdf5([&]() -> std::variant<bool, std::string> {
    const store::DatasetTarget target = pipeline::plan_dataset(request, model, log);
    pipeline::warn_of_apostrophes(target.plan, model, log);
    if (!is_dry_run)
      return pipeline::write_dataset(rank, model, target, {}, log).manifest.has_value();
    generate::Generator generator(model, pipeline::generator_options(target.plan));
    return to_json(pipeline::forecast(model, generator, target, true), target, flags::as_keyword);
  });
}

py::dict kinds_of(const std::vector<ColumnSpec>& columns) {
  py::dict kinds;
  for (const auto& [name, kind, labels] : columns)
    kinds[as_text(name)] = kind_names[static_cast<size_t>(kind)];
  return kinds;
}

py::dict labels_of(const std::vector<ColumnSpec>& columns) {
  py::dict labels;
  for (const ColumnSpec& column : columns) {
    if (column.has_labels()) labels[as_text(column.name)] = column.labels;
  }
  return labels;
}

py::dict schema_facts(const Schema& schema) {
  return py::dict("columns"_a = kinds_of(schema.columns), "labels"_a = labels_of(schema.columns),
                  "user_columns"_a = kinds_of(schema.user_columns),
                  "user_labels"_a = labels_of(schema.user_columns),
                  "item_columns"_a = kinds_of(schema.item_columns),
                  "has_ratings"_a = schema.has(rating_column), "has_order"_a = schema.order,
                  "has_times"_a = schema.has(time_column), "has_repeats"_a = schema.repeats);
}

py::dict model_facts(const model::Model& model) {
  const py::object privacy = py::module_::import("json").attr("loads")(
      model.guarantee ? store::to_json(model.guarantee) : "null");
  return py::dict("method"_a = model.method->name, "privacy"_a = privacy, "users"_a = model.users,
                  "items"_a = model.items(), "interactions"_a = model.interactions,
                  **schema_facts(model.schema()));
}

py::dict source_facts(const UserSource& source) {
  const store::DatasetPlan& plan = source.plan;
  return py::dict("users"_a = plan.users, "items"_a = plan.items, "first_user"_a = plan.first_user,
                  "catalog_scale"_a = plan.catalog_scale, "has_split"_a = plan.splits(),
                  "has_item_ids"_a = plan.item_ids, "is_by_time"_a = plan.by_time,
                  **schema_facts(plan.schema));
}

Vocabulary item_ids(const UserSource& source) {
  const Unlocked unlocked(true);
  return source.item_ids();
}

/// The names that `item_ids` gives the items, without a text format's quotes.
std::unique_ptr<store::ItemNames> item_names(const UserSource& source) {
  store::DatasetPlan plan = source.plan;
  plan.item_ids = true;
  plan.format = store::formats().front();
  return std::make_unique<store::ItemNames>(plan, item_ids(source));
}

py::list names_of(const store::ItemNames& names, const std::vector<int32_t>& items) {
  std::string name(names.longest(), ' ');
  py::list list;
  for (const int32_t item : items)
    list.append(as_text({name.data(), names.put(item, name.data())}));
  return list;
}

struct Reader {
  std::shared_ptr<const UserSource> source;
  UserSource::Reader read = source->open();
};

py::tuple read(const Reader& reader, int64_t first_user, int64_t end_user,
               std::optional<bool> as_events) {
  Gathered all;
  {
    const Unlocked unlocked(reader.source->uses_hdf5);
    PythonLog log;
    all = gather(*reader.source, reader.read, {first_user, end_user}, as_events,
                 [&] { log.check_signals(); });
  }
  const store::DatasetPlan& plan = reader.source->plan;
  py::list parts;
  for (Events& part : all.parts) {
    parts.append(
        py::make_tuple(as_array(std::move(part.offsets)), as_array(std::move(part.items)),
                       as_arrays(std::move(part.columns), plan.columns_of({as_events == true}))));
  }
  return py::make_tuple(parts, as_arrays(std::move(all.attributes), plan.schema.user_columns));
}

struct EventReader {
  EventReader(const UserSource& users, bool held_out) : source(users) {
    const Unlocked unlocked(source.uses_hdf5);
    stream = pipeline::events_by_time(source, held_out, log);
  }

  /// Users, items and columns, or None at the end.
  py::object next() const {
    Events events;
    if (const Unlocked unlocked(source.uses_hdf5); !stream(events)) events.clear();
    if (events.size() == 0) return py::none();
    return py::make_tuple(as_array(std::move(events.owners)), as_array(std::move(events.items)),
                          as_arrays(std::move(events.columns), source.plan.schema.columns));
  }

  const UserSource& source;
  PythonLog log;
  store::EventStream stream;
};

ItemTable item_table(const UserSource& source) {
  const Unlocked unlocked(true);
  return source.item_table();
}

py::dict item_rows(const ItemTable& table, int64_t start, int64_t stop) {
  if (!table.rows) return {};
  pipeline::check_room(stop - start, static_cast<double>(table.columns.size()), "item");
  return as_arrays(table.rows({start, stop}), table.columns);
}

py::dict described(const std::vector<flags::Flag>& options) {
  py::dict help;
  for (const auto& [name, value_name, text] : options) {
    help[as_message(option(name))] =
        as_message((value_name.empty() ? "True" : value_name) + ": " + text);
  }
  return help;
}

void bind(py::module_& native) {
  translate_errors();
  native.attr("version") = RATESYNTH_VERSION;
  native.attr("fit_options") = described(flags::fit_options());
  native.attr("dataset_options") = described(flags::dataset_options());
  native.attr("generate_options") = described(flags::generate_options());
  native.attr("evaluate_options") = described(flags::evaluate_options());

  py::class_<Array>(native, "Array", py::buffer_protocol()).def_buffer([](Array& array) {
    return py::buffer_info(static_cast<uint8_t*>(array.data),
                           static_cast<py::ssize_t>(array.bytes));
  });
  py::class_<store::ItemNames>(native, "ItemNames").def("of", names_of);
  py::class_<Inputs>(native, "Inputs")
      .def(py::init<std::vector<std::string>, const std::map<std::string, py::list>&>());
  py::class_<ItemTable>(native, "ItemTable")
      .def("rows", item_rows)
      .def("labels", [](const ItemTable& table) { return labels_of(table.columns); });
  py::class_<EventReader>(native, "EventReader")
      .def(py::init<const UserSource&, bool>(), py::keep_alive<1, 2>())
      .def("next", &EventReader::next);
  py::class_<Reader>(native, "Reader").def("read", read);
  py::class_<UserSource, std::shared_ptr<UserSource>>(native, "Source")
      .def("facts", source_facts)
      .def("item_ids", [](const UserSource& source) { return as_list(item_ids(source)); })
      .def("item_names", item_names)
      .def("item_table", item_table, py::keep_alive<0, 1>())
      .def("open", [](const std::shared_ptr<UserSource>& source) { return Reader{source}; });
  py::class_<model::Model, SharedModel>(native, "Model")
      .def("facts", model_facts)
      .def("item_ids", [](const model::Model& model) { return as_list(model.item_ids); })
      .def("save", save)
      .def("generate", write_folder)
      .def("source", [](const SharedModel& model, const NamedOptions& options) {
        const Unlocked unlocked(true);
        PythonLog log;
        return pipeline::drawn_users(model, flags::dataset_request(options), log);
      });
  native.def("ones", [](size_t count) {
    const std::shared_ptr<float> values = ones(count);
    return Array{values, values.get(), count * sizeof(float)};
  });
  native.def("fit", fit).def("evaluate", write_report).def("load", load);
  native.def("open_folder", [](const std::string& folder) {
    const Unlocked unlocked(true);
    return pipeline::stored_users(folder);
  });
}

}  // namespace
}  // namespace ratesynth::python

PYBIND11_MODULE(_native, native) { ratesynth::python::bind(native); }
