//! Converts a table's text to Parquet, and back.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::record::Field;
use parquet::schema::types::Type;
use tempfile::NamedTempFile;

use super::layout::{JOB, OUTCOME};
use super::rows::{Rows, write_row};
use crate::column_type::ColumnType;
use crate::outputs::save::partial_name;

/// A row group is held in memory, and ends when it takes about so many bytes there.
const GROUP_BYTES: usize = 48 << 20;

/// A column's part of a row group. `values` has none for an empty cell.
struct Column {
    is_present: Vec<i16>,
    values: Values,
}

enum Values {
    Integers(Vec<i64>),
    Doubles(Vec<f64>),
    Texts(Vec<ByteArray>),
}

/// Replaces the file in one step.
pub(super) fn write(text: &Path, path: &Path) -> io::Result<()> {
    let partial = partial_name(path);
    let written = convert(text, File::create(&partial)?).map_err(|error| match error {
        ParquetError::External(cause) => cause
            .downcast()
            .map_or_else(io::Error::other, |cause| *cause),
        other => io::Error::other(other),
    });
    written
        .and_then(|()| fs::rename(&partial, path))
        .inspect_err(|_| drop(fs::remove_file(&partial)))
}

/// The table as CSV, in a new file of this folder or else of the temporary one.
pub(super) fn read(path: &Path, folder: Option<&Path>) -> Result<NamedTempFile> {
    let text = folder.map_or_else(NamedTempFile::new, NamedTempFile::new_in)?;
    let copy = || {
        let reader = SerializedFileReader::new(File::open(path)?)?;
        let (mut out, mut line) = (BufWriter::new(text.as_file()), Vec::new());
        let schema = reader.metadata().file_metadata().schema();
        let names: Vec<_> = schema
            .get_fields()
            .iter()
            .map(|field| field.name())
            .collect();
        write_row(&mut line, b',', &names);
        for row in reader.get_row_iter(None)? {
            let cell = |(_, field)| match field {
                Field::Null => String::new(),
                Field::Str(text) => text,
                Field::Double(number) => format!("{number:?}"),
                other => other.to_string(),
            };
            let cells: Vec<_> = row?.into_columns().into_iter().map(cell).collect();
            write_row(&mut line, b',', &cells);
            out.write_all(&line)?;
            line.clear();
        }
        out.write_all(&line)?;
        anyhow::Ok(out.flush()?)
    };
    copy().with_context(|| {
        format!(
            "cannot read {}; if it is damaged, remove it and resume",
            path.display()
        )
    })?;
    Ok(text)
}

fn convert(text: &Path, file: File) -> Result<(), ParquetError> {
    let types = column_types(Rows::of_text(text, b',')?)?;
    let mut rows = Rows::of_text(text, b',')?;
    let fields = rows.header.iter().zip(&types).map(|(name, kind)| {
        let (physical, logical) = match kind {
            ColumnType::Integer | ColumnType::LargeInteger => (Physical::INT64, None),
            ColumnType::Empty | ColumnType::Double => (Physical::DOUBLE, None),
            ColumnType::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
        };
        let field = Type::primitive_type_builder(name, physical).with_logical_type(logical);
        field
            .with_repetition(Repetition::OPTIONAL)
            .build()
            .map(Arc::new)
    });
    let schema = Type::group_type_builder("table").with_fields(fields.collect::<Result<_, _>>()?);
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY);
    let mut writer =
        SerializedFileWriter::new(file, schema.build()?.into(), properties.build().into())?;
    loop {
        let (mut columns, mut bytes) = (Vec::from_iter(types.iter().map(Column::new)), 0);
        while bytes < GROUP_BYTES && rows.next()?.is_some() {
            for (column, cell) in columns.iter_mut().zip(rows.cells()) {
                bytes += size_of::<ByteArray>() + cell.len();
                column.push(&cell);
            }
        }
        if bytes == 0 {
            return writer.close().map(drop);
        }
        let mut group = writer.next_row_group()?;
        for column in columns {
            column.write(
                group
                    .next_column()?
                    .expect("the schema has a field for each column"),
            )?;
        }
        group.close()?;
    }
}

fn column_types(mut rows: Rows) -> io::Result<Vec<ColumnType>> {
    let known = |name: &String| match name.as_str() {
        JOB | "status" => ColumnType::Integer,
        OUTCOME => ColumnType::Text,
        _ => ColumnType::Empty,
    };
    let mut types: Vec<_> = rows.header.iter().map(known).collect();
    while rows.next()?.is_some() {
        for (kind, cell) in types.iter_mut().zip(rows.cells()) {
            *kind = kind.with(&cell);
        }
    }
    Ok(types)
}

impl Column {
    fn new(kind: &ColumnType) -> Self {
        let values = match kind {
            ColumnType::Integer | ColumnType::LargeInteger => Values::Integers(Vec::new()),
            ColumnType::Empty | ColumnType::Double => Values::Doubles(Vec::new()),
            ColumnType::Text => Values::Texts(Vec::new()),
        };
        Self {
            is_present: Vec::new(),
            values,
        }
    }

    fn push(&mut self, cell: &str) {
        let pushed = match &mut self.values {
            Values::Integers(all) => cell.trim_ascii().parse().ok().map(|it| all.push(it)),
            Values::Doubles(all) => cell.trim_ascii().parse().ok().map(|it| all.push(it)),
            Values::Texts(all) => (!cell.is_empty()).then(|| all.push(cell.into())),
        };
        self.is_present.push(pushed.is_some().into());
    }

    fn write(self, mut out: SerializedColumnWriter) -> Result<(), ParquetError> {
        let levels = Some(&self.is_present[..]);
        match &self.values {
            Values::Integers(all) => out.typed::<Int64Type>().write_batch(all, levels, None),
            Values::Doubles(all) => out.typed::<DoubleType>().write_batch(all, levels, None),
            Values::Texts(all) => out.typed::<ByteArrayType>().write_batch(all, levels, None),
        }?;
        out.close()
    }
}
